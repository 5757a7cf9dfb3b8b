"""One layer of language models at their real widths."""

from typing import Any

import torch
from registry import Run, built, indices, inference, program, training


def model_of(family: str, head: str, **sizes: Any) -> Any:
    import transformers

    config = getattr(transformers, f"{family}Config")(**{"vocab_size": 8192, "num_hidden_layers": 1} | sizes)
    return built(lambda: getattr(transformers, family + head)(config))


def decoding(model: Any, batch: int, context: int) -> Run:
    with torch.no_grad():
        cache, last = model(indices(batch, context), use_cache=True).past_key_values, indices(batch, 1)

    def run() -> object:
        logits = model(last, past_key_values=cache, use_cache=True).logits[:, -1].float()
        cache.crop(-1)
        return logits.topk(50).values.softmax(-1).cumsum(-1)

    return torch.no_grad()(run)


def language_training(model: Any, batch: int, length: int) -> Run:
    optimizer, tokens = torch.optim.AdamW(model.train().parameters(), lr=0, fused=True), indices(batch, length)
    return training(optimizer, lambda: model(tokens, labels=tokens).loss)


@program("tuning")
def gemma_prefill() -> Run:
    return inference(model_of("Gemma2", "Model"), indices(1, 768), use_cache=False)


@program("tuning")
def mistral_decode() -> Run:
    return decoding(model_of("Mistral", "ForCausalLM", sliding_window=None), 16, 384)


@program("tuning")
def gpt2_training() -> Run:
    return language_training(model_of("GPT2", "LMHeadModel", vocab_size=4096), 4, 256)


@program("tuning")
def t5_encoder() -> Run:
    sizes = {"num_layers": 1, "d_model": 1024, "d_ff": 4096, "num_heads": 16}
    return inference(model_of("T5", "EncoderModel", **sizes), indices(4, 256))


@program("aside")
def phi_decode() -> Run:
    return decoding(model_of("Phi3", "ForCausalLM", pad_token_id=0), 4, 640)


@program("aside")
def neox_training() -> Run:
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16, "vocab_size": 2048}
    return language_training(model_of("GPTNeoX", "ForCausalLM", **sizes), 2, 384)
