"""Making models from the user's own pictures. The dialogs are imported when first opened."""
