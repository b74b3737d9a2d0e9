"""`search` and `recall`."""

import os

import click

from kb_lsp.cli.console import COULD_NOT_RUN, notice, open_settings, open_store, say, say_json, short, stop
from kb_lsp.cli.indexes import open_index, say_if_keyword_only
from kb_lsp.cli.options import json_option, library_option
from kb_lsp.cli.plans import refusing
from kb_lsp.library.summary import summarize
from kb_lsp.search.index import Index
from kb_lsp.search.passages import Hit
from kb_lsp.search.qmd import Qmd, QmdFailed
from kb_lsp.search.qmd_sync import QmdSync
from kb_lsp.search.queries import recall_for, record, search_for
from kb_lsp.storage.disk import read_document
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.fact import DEAD
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import LINE_END, one_line
from kb_lsp.workflows.cards import find_card

files_option = click.option("--files", is_flag=True, help="Print only the paths.")
full_option = click.option("--full", is_flag=True, help="Print each file's text too.")


class _TakesAnyText(click.Command):
    """A query may start with a dash. Click would take `-Xn` apart, looking for `-n`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        end = args.index("--") if "--" in args else len(args)

        def is_text(index: int) -> bool:
            word = args[index]
            is_option = word.split("=")[0] in known or (word.startswith("-n") and word[2:].isdigit())
            return index < end and word.startswith("-") and not is_option and args[index - 1 : index] != ["-n"]

        return super().parse_args(ctx, [f" {word}" if is_text(index) else word for index, word in enumerate(args)])


@click.command(cls=_TakesAnyText)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option(
    "-n", "limit", type=click.IntRange(0, 10_000, clamp=True), default=10, help="At most this many. Default: 10."
)
@click.option("--min-score", type=float, default=0.0, help="0.5 is worth reading; 0.6 is close.")
@click.option("--keyword", is_flag=True, help="Match words only, without the model.")
@click.option("--engine", type=click.Choice(["builtin", "qmd"]), help="Default: the setting, or builtin.")
@files_option
@full_option
@json_option
@library_option
def search(
    words: tuple[str, ...],
    limit: int,
    min_score: float,
    keyword: bool,
    engine: str | None,
    files: bool,
    full: bool,
    as_json: bool,
    library: str | None,
) -> None:
    """Find facts and spikes by meaning and words. Scores run from 0 to 1."""
    settings = open_settings(library)
    query = search_for(" ".join(words), limit, min_score, keyword=keyword)
    if (engine or settings.search_engine) == "qmd":
        index, sync = Index(settings), QmdSync(settings)
        try:
            if not sync.update() and (status := sync.status()).state == "held":
                notice(f"qmd is not in step: {status.detail}.")
            hits, remark = Qmd(settings).search(query, index.files(), has_vectors=sync.has_vectors)
        except QmdFailed as failure:
            stop(f"{failure}.", COULD_NOT_RUN)
        hits = query.merge(index.named(query), hits)
        if remark:
            notice(remark)
    else:
        index = Index(settings) if keyword else open_index(settings)
        if not keyword:
            say_if_keyword_only(index)
        hits = index.search(query)
    _print(hits, files=files, full=full, as_json=as_json)


@click.command()
@click.argument("card")
@files_option
@full_option
@json_option
@library_option
def recall(card: str, files: bool, full: bool, as_json: bool, library: str | None) -> None:
    """What the library knows about a card's title and objective. CARD is an ID or a path.

    At most eight results, from a score of 0.5. Invalidated facts are left out.
    """
    store = open_store(library)
    with refusing(""):
        doc = (
            read_document(store.disk.identity(card), Kind.CARD)[0]
            if os.path.isfile(card)
            else find_card(store.library, card)
        )
    summary = summarize(doc)
    say_if_keyword_only(index := open_index(store.settings))
    _print(index.search(recall_for(summary.title, summary.statement)), files=files, full=full, as_json=as_json)


def line_for(hit: Hit) -> str:
    name = "spike" if hit.number is None else fact_id(hit.number)
    level = f" ({'INVALIDATED' if hit.confidence == DEAD else hit.confidence})" if hit.confidence else ""
    return f"{hit.score:.2f}  {name}  {one_line(hit.title)}{level}"


def _print(hits: list[Hit], *, files: bool, full: bool, as_json: bool) -> None:
    texts = [read_document(hit.path, Kind.OTHER)[0].text if full else "" for hit in hits]
    if as_json:
        say_json([record(hit) | ({"text": text} if full else {}) for hit, text in zip(hits, texts, strict=True)])
        return
    for hit, text in zip(hits, texts, strict=True):
        say(hit.path if files else f"{line_for(hit)}\n      {short(hit.path)}")
        if full:
            say("\n" + LINE_END.sub("\n", text).rstrip() + "\n")
    if not hits:
        notice("Nothing was found.")
