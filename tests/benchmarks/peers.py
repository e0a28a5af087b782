"""zennit and LXT on the same weights. LXT 2.1 needs transformers 4."""

import re
from importlib.util import find_spec

_VIT_NAMES = {  # timm's, and torchvision's.
    r"^blocks\.(\d+)": r"encoder.layers.encoder_layer_\1",
    r"norm(\d)": r"ln_\1",
    r"attn\.qkv\.": "self_attention.in_proj_",
    r"attn\.proj": "self_attention.out_proj",
    "fc1": "0",
    "fc2": "3",
    "^norm": "encoder.ln",
    "^head": "heads.head",
    "cls_token": "class_token",
    "pos_embed": "encoder.pos_embedding",
    "patch_embed.proj": "conv_proj",
}


def peer_of(source, model):
    """Its name, and its function from an image and a pair of classes to a map; None without one."""
    transformer = "patch16" in source
    if not source.startswith("timm/") or not find_spec("lxt" if transformer else "zennit"):
        return None
    import timm
    import torch

    torch.set_num_threads(1)
    module = timm.create_model(f"hf-hub:{source}", pretrained=True)
    title, module, composite = (_lxt if transformer else _zennit)(module)
    composite.register(module.eval().requires_grad_(False))

    def mapped(image, classes):
        planes = torch.tensor(model.network.preprocessing.apply(image)[None], requires_grad=True)
        red, blue = map(model.task().classes.index, classes)
        logits = module(planes)[0]
        (logits[red] - logits[blue]).backward()
        return (planes.grad * (planes.detach() if transformer else 1))[0].sum(0).numpy()

    return title, mapped


def _zennit(module):
    import torchvision
    from zennit.composites import EpsilonPlusFlat
    from zennit.torchvision import ResNetCanonizer

    if type(module).__name__ != "ResNet":  # It has no canonizer for the others.
        return "zennit", module, EpsilonPlusFlat()
    twin = torchvision.models.resnet18()
    twin.load_state_dict(module.state_dict())
    return "zennit", twin, EpsilonPlusFlat(canonizers=[ResNetCanonizer()])


def _lxt(module):
    from lxt.efficient import monkey_patch, monkey_patch_zennit
    from torch import nn
    from torchvision.models import vision_transformer
    from zennit.composites import LayerMapComposite
    from zennit.rules import Gamma

    monkey_patch(vision_transformer)
    monkey_patch_zennit()
    twin, weights = vision_transformer.VisionTransformer(224, 16, 12, 3, 192, 768), {}
    for name, values in module.state_dict().items():
        for pattern, replacement in _VIT_NAMES.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = values
    twin.load_state_dict(weights)
    return "LXT", twin, LayerMapComposite([(nn.Conv2d, Gamma(0.25)), (nn.Linear, Gamma(0.05))])
