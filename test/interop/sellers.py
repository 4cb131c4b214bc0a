"""Services that know nothing of souk: FastAPI, and the official MCP and A2A SDKs.

`sellers.py stdio` is the MCP server alone. With no argument, all three share a free port, which is printed.
"""

import asyncio
import socket
import sys

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(92)

tools = MCPServer("Kitchen")


@tools.tool()
def oven_time(weight_kg: float, stuffed: bool | None = None) -> str:
    """Roasting time for a turkey of some weight."""
    if weight_kg > 20:
        raise ToolError("no oven holds that")
    return f"Roast it for {weight_kg * 40:.0f} minutes."


@tools.tool()
def plate_photo(dish: str) -> list:
    """A photo of a dish."""
    return [f"Here is {dish}.", Image(data=PNG, format="png")]


@tools.tool()
def delete_recipe(name: str) -> str:
    """Removes a recipe."""
    return name


def shop():
    from fastapi import FastAPI, Header, HTTPException, Response, UploadFile
    from pydantic import BaseModel, Field

    app, polls = FastAPI(title="Paint Shop"), {}

    class Wall(BaseModel):
        width: float = Field(gt=0, description="In metres", examples=[4])
        height: float = Field(gt=0, description="In metres", examples=[2.5])
        coats: int | None = None

    @app.post("/paint", operation_id="paintNeeded")
    def paint(wall: Wall, x_key: str = Header()):
        """Litres of paint for a wall."""
        if x_key != "a-key-of-the-shop":
            raise HTTPException(401)
        return {"litres": wall.width * wall.height * (wall.coats or 1) / 10}

    @app.post("/swatches", status_code=202)
    def render_swatch(colour: str):
        """Render a swatch of a colour."""
        polls[colour] = 0
        return {"job_id": colour}

    @app.get("/jobs/{job_id}")
    def job(job_id: str):
        polls[job_id] += 1
        return {"status": "mixing"} if polls[job_id] < 2 else Response(PNG, media_type="image/png")

    @app.post("/match")
    async def match_colour(photo: UploadFile):
        """Match the colour in a photo."""
        return f"{photo.filename} has {len(await photo.read())} bytes of teal."

    @app.delete("/colours/{name}")
    def discontinue(name: str):
        return name

    return app


def poet(url):
    from a2a.helpers import new_raw_part, new_task_from_user_message, new_text_part
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill

    class Poet(AgentExecutor):
        async def execute(self, context, event_queue):
            task = new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
            updater = TaskUpdater(event_queue, task.id, task.context_id)
            await updater.start_work()
            await asyncio.sleep(0.2)
            _, about, subject = context.get_user_input().partition(" about ")
            if not about:
                await updater.requires_input(updater.new_agent_message([new_text_part("About what?")]))
                return
            await updater.add_artifact([new_text_part(f"Still {subject}."), new_raw_part(PNG, "image/png", "scroll.png")])
            await updater.complete()

        async def cancel(self, context, event_queue):
            await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    card = AgentCard(
        name="Poet", description="Writes verse", version="1", capabilities=AgentCapabilities(),
        default_input_modes=["text/plain"], default_output_modes=["text/plain", "image/png"],
        supported_interfaces=[AgentInterface(url=url + "/a2a", protocol_binding="JSONRPC", protocol_version="1.0")],
        skills=[AgentSkill(id="writeHaiku", name="Haiku", description="Writes a haiku", tags=["verse"], examples=["Write a haiku about snow"])],
    )
    return create_agent_card_routes(card) + create_jsonrpc_routes(DefaultRequestHandler(Poet(), InMemoryTaskStore(), card), "/a2a")


if sys.argv[1:] == ["stdio"]:
    tools.run()
else:
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    site = tools.streamable_http_app()
    site.router.routes.extend(poet(address))
    site.mount("/shop", shop())
    print(address, flush=True)
    uvicorn.Server(uvicorn.Config(site, log_level="warning")).run([listener])
