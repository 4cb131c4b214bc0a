"""Buys from a souk node with the official A2A client: a2a_buyer.py URL KEY UNCLEAR_REQUEST. Prints what it saw, as JSON."""

import asyncio
import json
import sys
import uuid

import httpx
from a2a.client import ClientConfig, create_client
from a2a.types import GetTaskRequest, ListTasksRequest, Message, Part, Role, SendMessageRequest, Task, TaskState


def request(*parts: Part, context_id: str = "", task_id: str = "") -> SendMessageRequest:
    message = Message(message_id=str(uuid.uuid4()), role=Role.ROLE_USER, parts=parts, context_id=context_id, task_id=task_id)
    return SendMessageRequest(message=message)


def outcome(task: Task) -> str:
    parts = task.artifacts[0].parts if task.artifacts else task.status.message.parts
    return f"{TaskState.Name(task.status.state)}: {parts[0].text}"


async def main(url: str, key: str, unclear: str) -> None:
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        streaming = await create_client(url, ClientConfig(httpx_client=http))
        blocking = await create_client(url, ClientConfig(httpx_client=http, streaming=False))

        async def send(sent: SendMessageRequest) -> Task:
            return [reply async for reply in blocking.send_message(sent)][-1].task

        events = [event async for event in streaming.send_message(request(Part(text="what is 17 * 23?")))]
        first = await blocking.get_task(GetTaskRequest(id=events[0].task.id))
        minutes = Part(raw=b"The board closed the Quixotown office. It approved the budget.", filename="minutes.txt")
        question = await send(request(Part(text=unclear)))
        saw = {
            "stream": " ".join(str(event.WhichOneof("payload")) for event in events),
            "first": outcome(first),
            "followUp": outcome(await send(request(Part(text="double that"), context_id=first.context_id))),
            "file": outcome(await send(request(Part(text="summarize this"), minutes))),
            "question": outcome(question),
        }
        answered = await send(request(Part(text="1"), task_id=question.id))
        saw["answered"] = outcome(answered) if answered.id == question.id else "another task"
        saw["tasks"] = str((await blocking.list_tasks(ListTasksRequest())).total_size)
    print(json.dumps(saw))


asyncio.run(main(*sys.argv[1:]))
