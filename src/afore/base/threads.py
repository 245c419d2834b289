"""Using a second core for calls that spend their time outside Python."""

from collections.abc import Callable, Sequence


def side_by_side(calls: Sequence[Callable[[], None]]) -> None:
    """Make every call, on two threads if there are several. The first error is raised here."""
    waiting = list(calls)
    errors: list[BaseException] = []

    def work() -> None:
        while call := _next(waiting):
            try:
                call()
            except BaseException as error:  # noqa: BLE001 - it is raised again below
                errors.append(error)
                waiting.clear()

    if len(waiting) < 2:
        work()
    else:
        # Not `concurrent.futures`, whose import costs more than the calls that this serves.
        from threading import Thread  # noqa: PLC0415

        helper = Thread(target=work)
        helper.start()
        work()
        helper.join()
    if errors:
        raise errors[0]


def _next(waiting: list[Callable[[], None]]) -> Callable[[], None] | None:
    try:
        return waiting.pop()
    except IndexError:
        return None
