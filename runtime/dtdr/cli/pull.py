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
    from dtdr.retrieval.verifier_files import verifier_files, verifier_files_if_served

    speech = {**registry.speech_models("recogniser"), **registry.speech_models("speaker")}
    if name.lower() == "voice" or name.lower() in speech:
        from dtdr.voice.models import install

        named = speech.get(name.lower())
        for model in registry.with_its_checker(named) if named else registry.default_speech_models():
            print(install(model)[0].parent)
        encoder_files()
        return
    if name.lower() == registry.verifier().name:
        print(verifier_files()[0].parent)
        return
    is_encoder = name.lower() == registry.encoder().name
    path = encoder_files()[0] if is_encoder else model_path(name)
    encoder_files()
    if not is_encoder:
        verifier_files_if_served()
    print(path)
