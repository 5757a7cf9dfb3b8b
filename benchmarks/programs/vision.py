"""Parts of image classifiers and of diffusion models."""

from typing import Any

import torch
from registry import Run, built, data, images, inference, program, training
from torch import nn
from torch.nn import functional

HALF = torch.float16


def classifier(name: str) -> Any:
    import torchvision

    return built(getattr(torchvision.models, name), HALF)


@program("tuning")
def mobilenet_front() -> Run:
    return inference(classifier("mobilenet_v3_large").features[:6], images(8, 3, 224, 224))


@program("tuning")
def convnext_stage() -> Run:
    return inference(classifier("convnext_tiny").features[2:4], images(8, 96, 56, 56))


@program("tuning")
def resnet_training() -> Run:
    stage, pictures = classifier("resnet18").layer3.train(), images(32, 128, 28, 28)
    return training(torch.optim.SGD(stage.parameters(), lr=0, momentum=0.9), lambda: stage(pictures).float().mean())


@program("tuning")
def vision_transformer() -> Run:
    model = classifier("vit_b_16")
    model.encoder.layers = model.encoder.layers[:2]
    return inference(model, images(8, 3, 224, 224))


@program("aside")
def efficientnet_front() -> Run:
    return inference(classifier("efficientnet_b0").features[:3], images(8, 3, 224, 224))


@program("aside")
def swin_stage() -> Run:
    return inference(classifier("swin_t").features[2:4], data(8, 56, 56, 96, dtype=HALF))


def residual_body(channels: int) -> nn.Module:
    def half() -> list[nn.Module]:
        return [nn.GroupNorm(32, channels), nn.SiLU(), nn.Conv2d(channels, channels, 3, padding=1)]

    return nn.Sequential(*half(), *half())


@program("tuning")
def unet_block() -> Run:
    residual = built(lambda: residual_body(640), HALF)
    attention = built(lambda: nn.TransformerDecoderLayer(640, 10, 2560, 0, "gelu", batch_first=True), HALF)
    latent, prompt = images(2, 640, 32, 32), data(2, 77, 640, dtype=HALF)
    return inference(lambda: attention((latent + residual(latent)).flatten(2).transpose(1, 2), prompt))


@program("tuning")
def image_decoder() -> Run:
    residual = built(lambda: residual_body(256), HALF)
    tail = [nn.Upsample(scale_factor=2), nn.Conv2d(256, 128, 3, padding=1), nn.SiLU(), nn.Conv2d(128, 3, 3, padding=1)]
    to_pixels, latent = built(lambda: nn.Sequential(*tail).cuda(), HALF), images(1, 256, 64, 64)
    return inference(lambda: to_pixels(latent + residual(latent)).float().add(1).mul(127.5).clamp(0, 255).byte())


@program("aside")
def diffusion_transformer() -> Run:
    shapes = [(1152, 6912), (1152, 3456), (1152, 1152), (1152, 4608), (4608, 1152)]
    modulate, project, merge, up, down = built(lambda: nn.ModuleList(nn.Linear(*shape) for shape in shapes))
    patches, condition = data(4, 256, 1152), data(4, 1, 1152)

    def run() -> torch.Tensor:
        shift, scale, gate, *second = modulate(functional.silu(condition)).chunk(6, -1)
        heads = project(functional.layer_norm(patches, [1152]) * (1 + scale) + shift).view(4, 256, 3, 16, 72)
        attended = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4))
        x = patches + gate * merge(attended.transpose(1, 2).flatten(2))
        hidden = up(functional.layer_norm(x, [1152]) * (1 + second[1]) + second[0])
        return x + second[2] * down(functional.gelu(hidden, approximate="tanh"))

    return inference(run)
