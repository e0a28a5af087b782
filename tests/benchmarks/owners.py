"""Each library's own pipeline: `python owners.py LIBRARY NAME FOLDER`. It needs nothing of ours.

It answers for the photos in FOLDER/photos, and writes answers.json and any export into FOLDER.
Ultralytics and Keras get the weights of timm's ResNet-18, so that their answers mean something.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def by_timm(name, photos, folder):
    import timm
    import torch

    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        return [model(transform(Image.open(p).convert("RGB"))[None])[0].softmax(0) for p in photos]


def by_transformers(name, photos, folder):
    from transformers import pipeline

    classify = pipeline("image-classification", name)
    images = (classify.preprocess(str(path)) for path in photos)
    return [classify.forward(each)["logits"][0].softmax(0) for each in images]


def by_ultralytics(name, photos, folder):
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
    import timm
    import torch
    from ultralytics import YOLO

    source = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    with torch.no_grad():  # It gives values from 0 to 1.
        source.conv1.weight /= torch.tensor(STD).float()[:, None, None]
        source.bn1.running_mean += source.conv1.weight.sum((2, 3)) @ torch.tensor(MEAN).float()
    yolo, trunk = YOLO("yolo11n-cls.yaml"), torch.nn.Sequential(*list(source.children())[:-2])
    head = yolo.model.model[-1]
    head.conv, head.linear, trunk.f, trunk.i = torch.nn.Identity(), source.fc, -1, 0
    yolo.model.model, yolo.model.names = (
        torch.nn.Sequential(trunk, head),
        dict(enumerate(map(str, range(1000)))),
    )
    os.chdir(folder)
    Path(yolo.export(format="onnx", imgsz=224, simplify=False)).rename("net.onnx")
    return [yolo.predict(path, imgsz=224, verbose=False)[0].probs.data for path in photos]


def by_keras(weights, photos, folder):
    import keras
    from keras import layers

    weights = np.load(weights)

    def unit(x, conv, norm, stride=1):
        filters = weights[f"{conv}.weight"].transpose(2, 3, 1, 0)
        side, count = filters.shape[1], filters.shape[3]
        first = layers.Conv2D(count, side, stride, use_bias=False)
        second = layers.BatchNormalization(epsilon=1e-5)
        x = second(first(layers.ZeroPadding2D(side // 2)(x)))
        first.set_weights([filters])
        parts = ("weight", "bias", "running_mean", "running_var")
        second.set_weights([weights[f"{norm}.{part}"] for part in parts])
        return x

    picture = keras.Input((224, 224, 3))
    x = layers.Rescaling((1 / (255 * STD)).tolist(), (-MEAN / STD).tolist())(picture)
    x = layers.MaxPool2D(3, 2)(layers.ZeroPadding2D(1)(layers.ReLU()(unit(x, "conv1", "bn1", 2))))
    for block in (f"layer{stage}.{number}" for stage in (1, 2, 3, 4) for number in (0, 1)):
        stride = 1 + (f"{block}.downsample.0.weight" in weights)
        y = layers.ReLU()(unit(x, f"{block}.conv1", f"{block}.bn1", stride))
        x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride > 1 else x
        x = layers.ReLU()(x + unit(y, f"{block}.conv2", f"{block}.bn2"))
    last = layers.Dense(1000, "softmax")
    model = keras.Model(picture, last(layers.GlobalAveragePooling2D()(x)))
    last.set_weights([weights["fc.weight"].T, weights["fc.bias"]])
    pictures = keras.utils.image_dataset_from_directory(
        photos[0].parent, labels=None, image_size=(224, 224), shuffle=False
    )
    answers = model.predict(pictures, verbose=0)
    model.export(folder / "net.onnx", format="onnx", verbose=False)
    return answers


if __name__ == "__main__":
    library, name, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3]).resolve()
    found = globals()[f"by_{library}"](name, sorted((folder / "photos").iterdir()), folder)
    (folder / "answers.json").write_text(json.dumps([each.tolist() for each in found]), "utf-8")
