"""The prompt hook with semantic search on."""

import shutil

from support.hooks import failures, hook
from support.meaning import SAY_LOGIN, UNRELATED, vectors, write_three
from support.records import write_record


def prompted(folder, prompt, session="one"):
    return hook(folder, "UserPromptSubmit", prompt=prompt, session=session)


def test_a_record_is_given_for_one_sentence_that_means_it(project, model):
    write_three(project)
    prompt = f"Good morning. The release is on Friday. Check that {SAY_LOGIN}. Then tidy up."
    assert prompted(project, prompt, "before") == ""

    project.run("sync", "--model", model)

    given = prompted(project, prompt)
    assert ("[lockout]" in given, "[money]" in given) == (True, False)
    assert prompted(project, UNRELATED, "other") == ""


def test_a_few_new_records_are_embedded_and_a_backlog_is_not(machine, shop):
    write_three(shop)
    assert "[lockout]" in prompted(shop, SAY_LOGIN)

    write_record(shop, "zebra", "Zebra printers need the ZPL driver")
    for number in range(10):
        write_record(shop, f"note-{number}", f"Note {number}")

    assert "[zebra]" in prompted(shop, "Which driver do zebra printers need?")
    assert len(vectors(machine)) == 3


def test_without_its_model_the_hook_goes_by_words_and_fetches_nothing(machine, project, model):
    write_three(project)
    project.run("sync", "--model", shutil.copytree(model, machine.home / "copy"))
    shutil.rmtree(machine.home / "copy")

    assert "[photos]" in prompted(project, "Are uploaded photos shrunk to thumbnails?")
    assert "only words were compared" in project.run("list", "deliveries").stdout
    assert (failures(machine), (machine.home / ".afore/models").exists()) == ([], False)
