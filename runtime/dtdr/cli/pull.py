from typing import Annotated

import typer


def pull(
    name: Annotated[str, typer.Argument(help="A model's name, such as qwen3-0.6b or qwen3-0.6b:q4_0.")],
) -> None:
    """Fetch a model and print its path. An interrupted download resumes."""
    from dtdr.llm import registry
    from dtdr.llm.models import encoder_files, model_path

    path = encoder_files()[0] if name.lower() == registry.encoder().name else model_path(name)
    encoder_files()
    print(path)
