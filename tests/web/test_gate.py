import pytest

from afore.web.app import READS, WRITES
from support.records import saved_record, store_files, write_record
from support.viewer import ORIGIN, PORT, Viewer, words


@pytest.fixture
def viewer(project):
    write_record(project, "cents", "Prices are integer cents", status="candidate")
    return Viewer(project)


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9%FF"])
def test_nothing_is_served_without_the_token(project, query):
    client = Viewer(project, signed_in=False).client

    answers = [client.get(path + query) for path in (*READS, "/static/viewer.css", "/absent")]
    answers += [client.post(path + query) for path in WRITES]

    assert {answer.status_code for answer in answers} == {403}
    assert not client.cookies


def test_the_token_becomes_a_strict_cookie_of_this_port_and_leaves_the_address(project):
    viewer = Viewer(project, signed_in=False)
    typed = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Site": "none"}

    url = f"{ORIGIN}//search?q=a+b&token={viewer.keys.token}"
    answer = viewer.client.get(url, headers=typed, follow_redirects=False)

    assert answer.headers["location"] == "/search?q=a+b"
    cookie = f"afore-{PORT}={viewer.keys.token}; HttpOnly; Path=/; SameSite=Strict"
    assert answer.headers["set-cookie"] == cookie


def test_the_token_of_an_earlier_server_opens_nothing(project, viewer):
    later = Viewer(project, signed_in=False)
    later.client.cookies = viewer.client.cookies

    assert "needs its token" in later.read("/", 403)


@pytest.mark.parametrize("host", ["example.com", f"example.com:{PORT}", "127.0.0.1:1", ""])
def test_another_host_name_is_refused_even_with_the_token(viewer, host):
    assert "cents" not in viewer.read(f"/records?token={viewer.keys.token}", 400, Host=host)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": f"http://127.0.0.1:{PORT + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_can_neither_read_nor_write(project, viewer, headers):
    form = {"ref": "cents", "proof": viewer.keys.sign("form")}

    assert viewer.client.get("/records", headers=headers).status_code == 403
    assert viewer.client.post("/accept", data=form, headers=headers).status_code == 403
    assert saved_record(project, "cents").status == "candidate"


def test_a_write_needs_a_post_with_the_proof_from_a_page(project, viewer):
    before = store_files(project)

    for path in WRITES:
        viewer.client.get(path, params={"ref": "cents", "proof": viewer.keys.sign("form")})
        assert viewer.client.post(f"{path}?ref=cents", data={"ref": "cents"}).status_code == 403

    assert store_files(project) == before


@pytest.mark.parametrize("path", ["/search", "/static/viewer.js", "/absent", "/?scope=absent"])
def test_every_answer_has_a_strict_policy_and_is_never_stored(viewer, path):
    headers = viewer.client.get(path).headers

    assert headers["cache-control"] == "no-store"
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]


def test_a_viewer_that_an_agent_started_refuses_a_persons_calls(project):
    write_record(project, "cents", "Prices are integer cents", status="candidate")
    before, viewer = store_files(project), Viewer(project, CLAUDECODE="1")

    accepting = viewer.submit(viewer.html("/record/cents"), "/accept", 409)
    forgetting = viewer.submit(viewer.html("/forget?ref=cents"), "/forget", 409)

    assert "is a person's call" in words(accepting)
    assert "is a person's call" in words(forgetting)
    assert store_files(project) == before
