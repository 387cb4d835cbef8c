from typing import Annotated

import typer


def pull(
    name: Annotated[
        str,
        typer.Argument(
            help="A model's name, such as qwen3-0.6b or qwen3-0.6b:q4_0, or `voice` for the default speech models."
        ),
    ],
) -> None:
    """Fetch a model and print its path. An interrupted download resumes."""
    from dtdr.llm import registry
    from dtdr.llm.models import encoder_files, model_path

    speech = {**registry.speech_models("recogniser"), **registry.speech_models("speaker")}
    if name.lower() == "voice" or name.lower() in speech:
        from dtdr.voice.models import install

        named = speech.get(name.lower())
        for model in registry.with_its_checker(named) if named else registry.default_speech_models():
            print(install(model)[0].parent)
        encoder_files()
        return
    path = encoder_files()[0] if name.lower() == registry.encoder().name else model_path(name)
    encoder_files()
    print(path)
