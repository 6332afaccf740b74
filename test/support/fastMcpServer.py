"""A FastMCP server with a tool that asks and a tool that runs as a task. Its argument is the port."""

import asyncio
import sys
from dataclasses import dataclass

from fastmcp import Context, FastMCP
from fastmcp.dependencies import Progress
from fastmcp.exceptions import ToolError

server = FastMCP("fastmcp-steps")


@dataclass
class Booking:
    name: str
    seats: int = 2


async def ask_for_booking(day: str, ctx: Context) -> str:
    reply = await ctx.elicit(f"Who is the table on {day} for?", response_type=Booking)
    if reply.action != "accept":
        return f"not booked on {day}: {reply.action}"
    return f"booked {reply.data.seats} seats on {day} for {reply.data.name}"


@server.tool
async def book_table(day: str, ctx: Context) -> str:
    """Books a table."""
    return await ask_for_booking(day, ctx)


@server.tool(task=True)
async def book_later(day: str, ctx: Context) -> str:
    """Books a table in the background."""
    return await ask_for_booking(day, ctx)


@server.tool(task=True)
async def build_report(topic: str, seconds: float = 1, progress: Progress = Progress()) -> str:
    """Builds a report, which takes a while."""
    print(f"started {topic}", flush=True)
    await progress.set_message(f"reading about {topic}")
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        print(f"cancelled {topic}", flush=True)
        raise
    if topic == "nothing":
        raise ToolError("there is nothing to report")
    return f"report on {topic}"


server.run(transport="http", host="127.0.0.1", port=int(sys.argv[1]), show_banner=False)
