"""Pictures and masks: reading them, bringing them to a network's size, erasing and colouring."""
