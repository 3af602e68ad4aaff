def handler(event: dict[str, str], _context: object) -> str:
    return f"Hello, {event.get('name', 'world')}"
