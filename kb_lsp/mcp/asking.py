"""Puts a yes-or-no question to the person behind the client, by elicitation."""

from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from kb_lsp.commands.base.call import Cancelled

Request = ServerRequestContext[Any]

_KEY = "yes"
# A box to tick, since a client with nobody at it may accept a form that has no fields.
_FORM = {"type": "object", "properties": {_KEY: {"type": "boolean", "title": "Yes"}}, "required": [_KEY]}


def can_ask(request: Request) -> bool:
    form = types.ElicitationCapability(form=types.FormElicitationCapability())
    return request.session.check_client_capability(types.ClientCapabilities(elicitation=form))


def agreed_in(params: types.CallToolRequestParams) -> str:
    """The question that a repeated call brings a yes to, or "" for a first call. Raises Cancelled."""
    if (reply := (params.input_responses or {}).get(_KEY)) is None:
        return ""
    _check_yes(reply)
    return params.request_state or ""


async def ask(request: Request, question: str) -> types.InputRequiredResult | None:
    """None after a yes. Raises Cancelled.

    From protocol 2026-07-28 a server sends no requests. It answers with the question, and the client calls again.
    """
    if not request.session.can_send_request:
        asked = types.ElicitRequest(params=types.ElicitRequestFormParams(message=question, requested_schema=_FORM))
        return types.InputRequiredResult(input_requests={_KEY: asked}, request_state=question)
    try:
        _check_yes(await request.session.elicit_form(question, _FORM, request.request_id))
    except (MCPError, ValueError):  # the client could not ask, or its reply is malformed
        raise Cancelled from None
    return None


def _check_yes(reply: object) -> None:
    if not (
        isinstance(reply, types.ElicitResult) and reply.action == "accept" and (reply.content or {}).get(_KEY) is True
    ):
        raise Cancelled
