import json

import pytest


@pytest.fixture(scope="session")
def make_checkpoint(tmp_path_factory):
    """A tiny random model as transformers saves it. Gives the folder and the model."""

    def make(architecture: str, dtype: str = "float32", tied: bool = True):
        import torch
        import transformers
        from tokenizers import Tokenizer, models, pre_tokenizers, trainers

        folder = tmp_path_factory.mktemp(architecture)
        tokenizer = Tokenizer(models.BPE())
        stages = [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(stages if architecture == "llama" else stages[1:])
        trainer = trainers.BpeTrainer(
            special_tokens=["<|im_start|>", "<|im_end|>"],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(["email my shopping note to the other three"], trainer)
        tokenizer.save(str(folder / "tokenizer.json"))
        template = "{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}<|im_start|>"
        settings = {"eos_token": "<|im_end|>", "chat_template": template}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        granite = {
            "layer_types": ["attention"] * 2,
            "num_local_experts": 0,
            "num_experts_per_tok": 0,
            "shared_intermediate_size": 128,
            "position_embedding_type": "rope",
            "attention_multiplier": 0.1,
            "embedding_multiplier": 3,
            "residual_multiplier": 0.6,
            "logits_scaling": 1.25,
        }
        config = transformers.AutoConfig.for_model(
            architecture,
            vocab_size=320,
            hidden_size=64,
            intermediate_size=96,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            rope_theta=1e6,
            max_position_embeddings=4096,
            initializer_range=0.1,
            tie_word_embeddings=tied,
            **(granite if architecture == "granitemoehybrid" else {"head_dim": 32}),
        )
        torch.manual_seed(0)
        model = transformers.AutoModelForCausalLM.from_config(config)
        for name, weight in model.named_parameters():
            if "norm" in name:  # They start as ones, which would hide a mix-up.
                weight.data.uniform_(0.5, 1.5)
        model.to(getattr(torch, dtype)).save_pretrained(folder)
        return folder, model.float().eval()

    return make
