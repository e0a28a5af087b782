"""The suffixes of our own files, apart from their formats so that naming one imports nothing."""

MODEL_SUFFIX, SCENE_SUFFIX, TOUR_SUFFIX = DOCUMENT_SUFFIXES = ".hmax", ".hmaxscene", ".hmaxtour"
