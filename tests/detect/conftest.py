import pytest

from sayonce.embed.onnx import OnnxEmbedder


@pytest.fixture(scope="session")
def model(clean_environment):
    return OnnxEmbedder()


@pytest.fixture(params=["with the model", "by wording alone"])
def embedder(request):
    """For promises that hold whether or not the model is ready."""
    return request.getfixturevalue("model") if request.param == "with the model" else None
