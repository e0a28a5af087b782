"""The HMAX network: one file a layer, each with its forward pass and its way back."""
