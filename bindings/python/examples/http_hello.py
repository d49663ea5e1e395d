"""An HTTP server, and a client that asks it once."""

import eventide

with eventide.Base() as base:
    server = eventide.HttpServer(base, "127.0.0.1", 0)

    @server.route("/hello")
    def hello(request: eventide.Request) -> None:
        request.reply(f"Hello, {request.query.get('name', 'world')}!")

    def show(response: eventide.Response) -> None:
        print(response.status, response.text)
        base.stop()

    eventide.HttpClient(base).get(f"http://127.0.0.1:{server.port}/hello?name=Python", show)
    base.run()
