"""Turns a SmolLM2 or SmolLM3 checkpoint into a quantized GGUF file, a tensor at a time and with no torch."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

Kind = gguf.GGMLQuantizationType

# SmolLM3's chat format with thinking off. Its own template drops past tool calls, and llama.cpp then parses none.
_TEMPLATE_WITH_TOOL_CALLS = r"""
{{- '<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n' }}
{%- for message in messages if message.role == 'system' %}{{ message.content + '\n\n' }}{% endfor %}
{%- if tools %}
  {{- '### Tools\n\nThese are the functions that you can call:\n\n<tools>\n' }}
  {%- for tool in tools %}{{ tool.function | tojson }}{{ '\n' }}{% endfor %}
  {{- '</tools>\n\nWrite each call as JSON within <tool_call></tool_call> XML tags:\n<tool_call>\n' }}
  {{- '{"name": <function-name>, "arguments": <args-json-object>}\n</tool_call>\n\n' }}
{%- endif %}
{{- '<|im_end|>\n' }}
{%- for message in messages if message.role != 'system' %}
  {%- if message.role == 'assistant' %}
    {{- '<|im_start|>assistant\n<think>\n\n</think>\n' + (message.content or '') }}
    {%- for call in message.tool_calls or [] %}
      {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
      {{- call.function.arguments if call.function.arguments is string else call.function.arguments | tojson }}
      {{- '}\n</tool_call>' }}
    {%- endfor %}
  {%- else %}
    {{- '<|im_start|>user\n' + message.content }}
  {%- endif %}
  {{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n<think>\n\n</think>\n' }}{% endif %}
""".strip()


def convert(
    checkpoint: Path, target: Path, quantization: str, track: Callable[[list[str]], Iterable[str]] = iter
) -> None:
    """Write the model in the folder `checkpoint` to `target`. `track` wraps the loop over tensors, to show progress."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    shards = sorted(checkpoint.glob("model*.safetensors"))
    tensors = {name: tensor for shard in shards for name, tensor in SafetensorsLocal(shard).tensors.items()}
    third = config.get("model_type") == "smollm3"
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with closing(gguf.GGUFWriter(target, "smollm3" if third else "llama")) as writer:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        _add_architecture(writer, config)
        _add_tokenizer(writer, checkpoint, third)
        for name, tensor in tensors.items():
            kind = _kind_of(name, quantization)
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
            stored_name = names.get_name(name, try_suffixes=[".weight"]) or name
            writer.add_tensor_info(stored_name, tensor.shape, np.dtype(np.float32), size, kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name in track(list(tensors)):
            weights = _from_bfloat16(tensors[name])
            if name.endswith("q_proj.weight"):
                weights = _interleave(weights, config["num_attention_heads"])
            elif name.endswith("k_proj.weight"):
                weights = _interleave(weights, config["num_key_value_heads"])
            writer.write_tensor_data(gguf.quantize(weights, _kind_of(name, quantization)))


def _kind_of(name: str, quantization: str) -> Kind:
    """The embedding also picks each output token, so rounding hurts most there; the norms are tiny."""
    if name.endswith("norm.weight"):
        return Kind.F32
    return Kind.Q8_0 if name.endswith("embed_tokens.weight") else Kind[quantization]


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, third: bool) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    added: list[dict[str, Any]] = tokenizer["added_tokens"]
    ids: dict[str, int] = {token["content"]: token["id"] for token in added} | tokenizer["model"]["vocab"]
    kinds = {t["content"]: gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED for t in added}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe" if third else "smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    # The chat template writes the opening token itself.
    writer.add_add_bos_token(False)
    vocabulary = gguf.SpecialVocab(checkpoint, load_merges=True)
    if third:
        vocabulary.chat_template = _TEMPLATE_WITH_TOOL_CALLS
    vocabulary.add_to_gguf(writer, quiet=True)


def _from_bfloat16(tensor: LocalTensor) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    place = tensor.data_range
    halves = np.fromfile(place.filename, np.uint16, count=place.size // 2, offset=place.offset)
    return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32).reshape(tensor.shape)


def _interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head together; the checkpoint pairs a head's two halves instead."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
