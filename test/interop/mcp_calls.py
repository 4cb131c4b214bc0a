"""Makes tool calls with the official Python MCP client, as official/mcp-calls.js does with the TypeScript one."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def run(visit):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {visit['key'] or 'none'}"}, timeout=60) as http:
        if "stdio" in visit:
            server = StdioServerParameters(**visit["stdio"])
        else:
            server = streamable_http_client(visit["url"], http_client=http)
        async with Client(server, mode=visit["mode"]) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            results = []
            for call in visit["calls"]:
                result = await client.call_tool(call["name"], call["arguments"])
                results.append({"failed": bool(result.is_error), "text": "".join(part.text for part in result.content)})
            return {"version": client.protocol_version, "tools": tools, "results": results}


print(json.dumps([asyncio.run(run(visit)) for visit in json.load(sys.stdin)]))
