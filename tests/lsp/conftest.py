import pytest

from tests.lsp.editor import Editor


@pytest.fixture
async def start(home):
    editors = []

    async def start(options=None, root=None, **abilities):
        editors.append(Editor(**abilities))
        return await editors[-1].start(options, root)

    yield start
    for editor in editors:
        await editor.stop()


@pytest.fixture
async def editor(start, sample):
    return await start()


@pytest.fixture(params=["utf-16", "utf-8"])
async def any_editor(start, sample, request):
    return await start(units=request.param)
