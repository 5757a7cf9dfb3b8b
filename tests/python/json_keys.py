def keys(value, path=""):
    """Every path to a value, with the value's kind."""
    if isinstance(value, dict):
        return {key for name, inner in value.items() for key in keys(inner, f"{path}/{name}")}
    if isinstance(value, list):
        return {key for inner in value for key in keys(inner, f"{path}[]")}
    return {f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"}
