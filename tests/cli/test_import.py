"""`import` and `export`, on files as people save them."""

import gzip
import io
import json
import stat
import uuid
import zipfile
from datetime import UTC, datetime

import pytest
from psycopg.conninfo import make_conninfo

from pg_memory_cli.importing import json_stream
from pg_memory_cli.main import main
from pymem_shim import Memory

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)
TURNS = """
SELECT session_id, role, content, effective_from AS at, speaker, metadata FROM memory.memories
WHERE namespace = 'ana' AND kind = 'turn' ORDER BY id
"""


@pytest.fixture
def command(dsn, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, dsn=dsn):
        monkeypatch.setattr("sys.argv", ["pg-memory", *arguments, "--dsn", dsn])
        with pytest.raises(SystemExit) as exit:
            main()
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed.out + printed.err

    return run


@pytest.fixture
def load(command, tmp_path):
    """Save a file, import it without waiting for embeddings, and return what was printed."""

    def run(name, data, *options, status=0):
        if not isinstance(data, str | bytes):
            data = json.dumps(data)
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return command("import", name, "-n", "ana", "--no-wait", *options, status=status)

    return run


def said(db):
    return [(turn.role, turn.content) for turn in db.execute(TURNS)]


def sessions(db):
    found = {}
    for turn in db.execute(TURNS):
        found.setdefault(turn.session_id, []).append(turn.content)
    return sorted(found.values())


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, data in files.items():
            opened.writestr(name, data if isinstance(data, str | bytes) else json.dumps(data))
    return archive.getvalue()


def node(parent, role, content, second=None, name=None, **more):
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    time = second and NOON.timestamp() + second
    message = {"author": {"role": role, "name": name}, "content": content, "create_time": time}
    return {"parent": parent, "message": message | more}


def chatgpt(conversation_id, leaf, **nodes):
    for key, entry in nodes.items():
        entry["message"]["id"] = key
    mapping = {"root": {"parent": None, "message": None}, **nodes}
    heading = {"title": "Bees", "create_time": NOON.timestamp(), "conversation_id": conversation_id}
    return heading | {"mapping": mapping, "current_node": leaf}


def test_chatgpt_gives_the_active_branch_with_its_times_and_tools(db, load):
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "file-1"}
    spoken = {"content_type": "audio_transcription", "text": "How many?"}
    hidden = {"is_visually_hidden_from_conversation": True}
    nodes = {
        "a": node("root", "system", "Model notes", metadata=hidden),
        "b": node("a", "user", {"content_type": "multimodal_text", "parts": [picture, spoken]}, 1),
        "dropped": node("b", "assistant", "A first try.", 99),
        "c": node("b", "assistant", {"content_type": "thoughts", "thoughts": [{}]}, 2),
        "d": node("c", "assistant", {"content_type": "code", "text": "6*7"}, 3, recipient="python"),
        "e": node("d", "tool", {"content_type": "execution_output", "text": "42"}, name="python"),
        "f": node("e", "assistant", None, 4),
        "g": node("f", "assistant", "42 \ud83d\0.\ue200cite\ue202turn0search1\ue201", 5.25),
    }
    export = "\ufeff" + json.dumps([chatgpt("c1", "g", **nodes)], indent=2).replace("\n", "\r\n")
    assert "4 turns imported." in load("conversations.json", export)
    turns = Memory(db).history("ana", "c1")
    assert [(t.role, t.content, t.tool, (t.occurred_at - NOON).total_seconds()) for t in turns] == [
        ("user", "How many?", None, 1),
        ("assistant", "python(6*7)", "python", 3),
        ("tool", "42", "python", 3),
        ("assistant", "42 \ufffd\ufffd.", None, 5.25),
    ]
    assert turns[0].metadata == {"source": "chatgpt", "title": "Bees"}

    # The account's next export: split, zipped, grown, and with a chat branched off the first.
    nodes["h"] = node("g", "user", "Thanks.", 6)
    archive = {
        "export/conversations-000.json": [chatgpt("c1", "h", **nodes)],
        "export/conversations-001.json": [chatgpt("c2", None, **nodes)],
        "export/user.json": {"role": "owner"},
        "export/uploads/notes.txt": "An upload.",
        "__MACOSX/export/._conversations-000.json": b"\0\5",
    }
    printed = load("export.zip", zipped(archive))
    assert "3 turns imported (4 already there), 2 files beside an export's conv" in printed
    from_windows = {name.replace("/", "\\"): data for name, data in archive.items()}
    assert "0 turns imported (7 already there), 2 files b" in load("download", zipped(from_windows))
    assert ["How many?", "A first try."] in sessions(db)


def test_claude_keeps_tools_and_attachments_apart_from_what_was_said(db, load):
    def message(key, parent, sender, second, **more):
        time = f"2025-03-01T12:00:0{second}.000000Z"
        ids = {"uuid": key, "parent_message_uuid": parent}
        return ids | {"sender": sender, "created_at": time, **more}

    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "name": "search", "input": {"q": "café"}},
        {"type": "tool_result", "name": "search", "content": [{"type": "text", "text": "Open."}]},
        {"type": "text", "text": "It is open."},
    ]
    blank = [{"type": "text", "text": ""}]
    pasted = [{"file_name": "cv.txt", "extracted_content": "I am someone else."}]
    messages = [
        message("a", "0", "human", 0, text="Is it open?", content=blank, attachments=pasted),
        message("b", "a", "assistant", 1, text="A first try."),
        message("c", "a", "assistant", 2, text="Looking. It is open.", content=blocks),
    ]
    export = [{"uuid": "c1", "name": "", "chat_messages": messages}, {"chat_messages": []}]
    files = {"conversations.json": export, "projects.json": [{}], "memories.json": [{}]}
    assert "left out (memories.json, projects.json)." in load("data.zip", zipped(files))
    assert said(db) == [
        ("user", "Is it open?"),
        ("tool", "I am someone else."),
        ("assistant", "Looking."),
        ("assistant", 'search({"q": "café"})'),
        ("tool", "Open."),
        ("assistant", "It is open."),
    ]
    assert db.execute(TURNS).fetchone().at == NOON


def test_openai_messages_are_the_same_in_every_layout(db, load):
    call = {"id": "1", "function": {"name": "weather", "arguments": '{"in": "Oslo"}'}}
    parts = [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {"url": "x"}}]
    messages = [
        {"role": "User", "name": "Ana", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": {"rain": True}},
        {"type": "function_call", "call_id": "2", "name": "clock", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "2", "output": "noon"},
        {"role": "assistant", "content": None},
        *chat("yes", "Sure?", "yes"),
    ]
    load("a.json", messages)
    (session,) = {turn.session_id for turn in db.execute(TURNS)}
    assert [(t.content, t.tool, t.speaker) for t in Memory(db).history("ana", session)] == [
        ("Rain?", None, "Ana"),
        ('weather({"in": "Oslo"})', "weather", None),
        ('{"rain": true}', "weather", None),
        ("clock({})", "clock", None),
        ("noon", "clock", None),
        *[(text, None, None) for text in ("yes", "Sure?", "yes")],
    ]
    for name, data in {
        "b.jsonl": "\ufeff\r\n" + lines(messages).replace("\n", "\r\n\r\n").rstrip(),
        "c.json": lines([{"messages": messages}]),
        "d.JSONL": json.dumps([{"messages": messages}], indent=1),
        "e.json": {"conversations": [{"id": 1, "messages": messages}]},
        "powershell.json": {"value": messages, "Count": len(messages)},
        "notepad.json.txt": messages,
        "fenced.json": f"```json\n{json.dumps(messages)}\n```\n",
        "f.jsonl.gz": gzip.compress(lines([messages]).encode()),
    }.items():
        assert "0 turns imported (8 already there)." in load(name, data), name


def test_conversations_without_ids_grow_and_do_not_collide(db, load):
    load("chat.json", chat("Hi", "Hello", "I keep bees."))
    load("chat.json", chat("Hi", "Hello", "I keep goats."))
    load("grown.json", chat("Hi", "Hello", "I keep goats.", "How many?"))
    many = [{"messages": chat("Hi", "Hello", f"Case {n}")} for n in range(12)]
    load("many.jsonl", lines(many))
    assert [texts[2:] for texts in sessions(db)[-2:]] == [
        ["I keep bees."],
        ["I keep goats.", "How many?"],
    ]
    assert len(sessions(db)) == 14
    assert "0 turns imported" in load("reversed.jsonl", lines(reversed(many)))
    assert "0 turns imported" in load("old.json", chat("Hi", "Hello", "I keep goats."))


def test_an_agents_conversations_without_ids_do_not_collide(db, load):
    for last in ("I keep bees.", "I keep goats.", "I keep goats."):
        load("chat.json", [turn | {"agent": "vet"} for turn in chat("Hi", "Hello", last)])
    assert sessions(db) == [["Hi", "Hello", "I keep bees."], ["Hi", "Hello", "I keep goats."]]


def test_lines_keep_their_sessions_times_and_live_ids(db, load):
    Memory(db).stage("ana", "live", "user", "Staged before.", seq=7)
    times = ["2025-03-01T13:00:00+01:00", 1740830400, "1740830400000", "2025-03-01 21:00"]
    records = [
        *(
            {"session_id": n % 2, "timestamp": time, **chat("yes")[0]}
            for n, time in enumerate(times)
        ),
        {"session_id": "live", "seq": 7, "role": "user", "content": "Staged before."},
    ]
    printed = load("log.jsonl", lines(records), status=3)
    assert "line 4: the time '2025-03-01 21:00' has no offset" in printed
    assert "1 turn imported (4 " in load("log.jsonl", lines(records), "--timezone", "Asia/Tokyo")
    assert [turn.at for turn in db.execute(TURNS)][1:] == [NOON] * 4
    assert sessions(db) == [["Staged before."], ["yes", "yes"], ["yes", "yes"]]


def test_a_message_with_an_id_is_stored_once_and_needs_no_start_time(db, load):
    message = {"id": "m1", "role": "user", "content": "yes"}
    record = {"session_id": "s", "created_at": "n/a", "messages": [message, message]}
    assert "skipped the start time of a.json, line 1" in load("a.json", record, status=3)
    assert sessions(db) == [["yes"]]


def test_bad_records_are_named_and_the_rest_goes_in(db, load):
    good = [json.dumps(message).encode() for message in chat("one", "two", "three")]
    bad = [
        b'{"role": "user", "content": "cut off',
        b'{"role": "narrator\\u001b[2J", "content": "x"}',
        b'{"role": "user", "content": "caf\xe9"}',
        b'{"role": "user", "content": 7}',
        b'{"role": "user", "content": "x", "timestamp": "01/02/2024"}',
        b'"text"',
        b'{"messages": [{"role": "user", "content": "four"}, {"content": "x"}]}',
        json.dumps(chatgpt("c", "a", a=node("a", "user", "x"))).encode(),
    ]
    printed = load("log.jsonl", b"\n".join([good[0], *bad, good[2]]), status=3)
    for problem in [
        "line 2: not valid JSON",
        "line 3: unknown role",
        "line 4: the byte 0xe9 is not utf-8 text",
        "line 5: content must be text",
        "line 6: cannot read the time '01/02/2024'",
        "line 7: neither a conversation nor a message",
        "line 8, message 2: the message has no role",
        "line 9: message 'a' is its own ancestor",
    ]:
        assert f"skipped log.jsonl, {problem}" in printed
    assert "\x1b" not in printed
    assert sessions(db) == [["four"], ["one", "three"]]
    assert "1 turn imported (2 already there)" in load("log.jsonl", b"\n".join(good))


def in_order(db):
    (session,) = {turn.session_id for turn in db.execute(TURNS)}
    return [turn.content for turn in Memory(db).history("ana", session)]


def test_following_the_encoding_hint_adds_only_what_was_skipped(db, load):
    call = {"id": "1", "function": {"name": "weather", "arguments": "Köln"}}
    messages = [
        {"role": "system", "content": "Be nice."},
        {"role": "user", "content": "My café is in Köln."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "rain"},
        {"role": "assistant", "content": "It rains."},
    ]
    data = json.dumps(messages, ensure_ascii=False).encode("cp1252")
    assert "3 turns imported, 2 skipped." in load("a.json", data, status=3)
    assert "2 turns imported (3 already there)." in load("a.json", data, "--encoding", "cp1252")
    assert "0 turns imported" in load("a.json", data, "--encoding", "cp1252")
    assert "0 turns imported" in load("a.json", data, status=3)
    assert in_order(db) == ["Be nice.", "My café is in Köln.", "weather(Köln)", "rain", "It rains."]


LAYOUTS = {
    "lines": lines,
    "conversation": lambda messages: {"messages": messages},
    "conversation with an id": lambda messages: {"session_id": "s", "messages": messages},
    "lines with a session": lambda messages: lines(m | {"session_id": "s"} for m in messages),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("first", [{}, {"timestamp": NOON.isoformat()}])
def test_mending_a_record_adds_only_that_record(db, load, layout, first):
    texts = ["Hi", "Hello", "yes", "Sure?", "yes"]
    messages = chat(*texts)
    messages[0] |= first
    for at in (0, 1, 3):
        for fault in ({"content": 7}, {"role": "narrator"}):
            db.execute("SELECT memory.forget_namespace('ana')")
            broken = [*messages[:at], messages[at] | fault, *messages[at + 1 :]]
            assert "4 turns imported, 1 skip" in load("a.json", LAYOUTS[layout](broken), status=3)
            assert "1 turn imported (4 already" in load("a.json", LAYOUTS[layout](messages))
            assert "0 turns imported (5 already" in load("a.json", LAYOUTS[layout](messages))
            assert sorted(in_order(db)) == sorted(texts)
            assert first or in_order(db) == texts


def test_chats_on_other_days_stay_apart_and_wait_for_a_readable_start_time(db, load):
    days = [{"created_at": f"2025-03-0{n} 12:00", "messages": chat("Hi", "Hello")} for n in (1, 2)]
    assert "start time cannot be read" in load("a.json", days[0], status=1)
    for day in days:
        assert "2 turns imported." in load("a.json", day, "--timezone", "UTC")
    assert sessions(db) == [["Hi", "Hello"]] * 2


def test_piped_gzip_is_named_once(command, monkeypatch):
    data = gzip.compress(lines(chat(*map(str, range(3000)))).encode(), mtime=0)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    printed = command("import", "-", "-n", "ana", status=1)
    assert "skipped stdin, line 1: it is gzipped" in printed
    assert "--encoding" not in printed


def test_bad_records_in_a_long_session_leave_the_rest_in_order(db, load):
    texts = [str(n) for n in range(3500)]
    records = [message | {"session_id": "s"} for message in chat(*texts)]
    records[2500]["speaker"] = "\0"  # Refused by the client,
    records[500]["role"] = "narrator"  # and by the database.
    del texts[2500], texts[500]
    printed = load("log.jsonl", lines(records), status=3)
    assert "3,498 turns imported, 2 skipped." in printed
    assert "line 501: unknown role" in printed
    assert "line 2501: invalid speaker" in printed
    assert [turn.content for turn in Memory(db).history("ana", "s", 4000)] == texts


def test_broken_files_say_what_is_wrong(db, load):
    export = json.dumps([{"messages": chat(text)} for text in ("one", "two", "three")], indent=2)
    assert "line 10: not valid JSON" in load("a.json", export.replace('"two"', "two"), status=3)
    assert sessions(db) == [["one"], ["three"]]
    assert "ends before its array does" in load("a.json", export[:-1], status=3)
    assert "--encoding utf-16" in load("b.json", export.encode("utf-16"), status=1)
    assert "3 already there" in load("b.json", export.encode("utf-16"), "--encoding", "utf-16")
    assert "cut short, or is not a zip file" in load(
        "c.zip", zipped({"a.json": export})[:-30], status=1
    )
    assert "it is a zip" in load("c.json", zipped({"a.json": export}), status=1)
    assert "not a .json" in load("d.pdf", b"%PDF", status=1)
    assert "holds no records" in load("e.json", b"", status=1)


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_json_is_read_alike_wherever_the_window_ends(monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    values = [{"a": [True, None, -1.5e10], "b": '\\"😀]\n' * n} for n in range(30)]
    text = json.dumps(values, indent=1).replace(" {\n", " {oops\n", 1)
    bad, *read = json_stream.JsonStream(io.StringIO(text))
    assert bad.line == 2
    assert [(value.line, value.data) for value in read] == [
        (2 + 8 * n, values[n]) for n in range(1, 30)
    ]


def test_json_that_ends_anywhere_in_a_record_is_called_cut_short():
    text = json.dumps({"a": [True, None, -1.5e10], "b": 'é "x"', "c": {}}, indent=1)
    for end in range(1, len(text)):
        (bad,) = json_stream.JsonStream(io.StringIO(text[:end]))
        assert "cut short" in bad.problem, text[:end]


def test_a_log_in_a_folder_is_read_past_its_heading(db, load):
    log = lines([{"version": 1}, *chat("one", "two")])
    assert "line 1: neither" in load("logs.zip", zipped({"a.jsonl": log}), status=3)
    assert sessions(db) == [["one", "two"]]


def test_a_folder_gives_documents_that_are_embedded_and_updated(db, command, tmp_path):
    for name, data in {
        "bees/README.md": "\ufeff# Bees\r\n\r\nHives need shade.".encode(),
        "goats/README.md": b"Goats climb.",
        "goats/old.txt": "Café".encode("cp1252"),
        "goats/empty.txt": b"\n",
        "goats/package.json": b'{"name": "goats"}',
        ".git/notes.txt": b"Hidden.",
        "node_modules/left-pad/README.md": b"Someone else's.",
    }.items():
        path = tmp_path / "notes" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    printed = command("import", "notes", "-n", "ana", status=3)
    assert "notes/goats/old.txt: the byte 0xe9" in printed
    assert "2 documents imported, 1 skipped, 2 files with no chat or text left out." in printed
    assert Memory(db).progress("ana")[:3] == (2, 0, 0)

    (tmp_path / "notes/goats/README.md").write_text("Goats jump.")
    printed = command("import", "notes/goats/README.md", "notes/bees", "-n", "ana")
    assert "1 document imported (1 already there)" in printed
    found = Memory(db).recall("ana", "hives")
    assert [hit.content for hit in found] == ["# Bees\n\nHives need shade.", "Goats jump."]
    assert found[0].metadata["document_id"] == str(tmp_path / "notes/bees/README.md")


def test_a_writer_is_told_when_no_cell_runs(db, dsn, command, tmp_path):
    role = f"importer_{uuid.uuid4().hex}"
    db.execute(f"CREATE ROLE {role} LOGIN IN ROLE memory_writer")
    Memory(db).grant_namespace(role, "ana")
    (tmp_path / "a.json").write_text(json.dumps(chat("one", "two")))
    as_writer = make_conninfo(dsn, user=role)
    assert "2 wait for the realtime cell" in command("import", "a.json", "-n", "ana", dsn=as_writer)
    assert "may not write to" in command("import", "a.json", "-n", "bo", status=1, dsn=as_writer)


def test_an_export_that_was_cut_short_is_completed_by_the_whole(db, command, load, tmp_path):
    db.execute("""SELECT memory.stage('bo', 's', 'user', 'a\u2028b', metadata => '{"n": 1.10}')""")
    Memory(db).remember("bo", "Lives in Oslo.", predicate="lives_in", object="Oslo")
    command("export", "-n", "bo", "-o", "bo.jsonl")
    saved = tmp_path / "bo.jsonl"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert command("export", "-n", "bo") == (whole := saved.read_text())

    assert "cut short" in load("part.jsonl", "\n".join(whole.split("\n")[:2]), status=3)
    assert "2 records imported (1 already there)." in load("whole.jsonl", whole)
    assert command("export", "-n", "ana") == whole.replace('"bo"', '"ana"')
    assert "format version" in load("v.json", whole.replace('version": 1', 'version": 9'), status=1)
    assert "holds nothing" in command("export", "-n", "typo", "-o", "bo.jsonl", status=1)
    assert saved.read_text() == whole


def test_a_session_split_over_files_keeps_its_repeated_words(db, load):
    for number in (1, 2, 2):
        turns = [("assistant", f"Ship order {number}?"), ("user", "yes")]
        load("log.json", [{"session_id": "t", "role": r, "content": c} for r, c in turns])
    assert sessions(db) == [["Ship order 1?", "yes", "Ship order 2?", "yes"]]


def test_a_message_piped_alone_repeats_only_the_sessions_last_turn(db, command, monkeypatch):
    def pipe(*texts):
        data = lines({"session_id": "t", "role": "user", "content": text} for text in texts)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data.encode())))
        return command("import", "-", "-n", "ana", "--no-wait")

    texts = ["yes", "Ship order 2?", "yes", "Ship order 2?", "yes"]
    for text in texts:
        assert "1 turn imported." in pipe(text)
        assert "0 turns imported (1 already there)." in pipe(text)
    assert "2 turns imported." in pipe("no", "no")
    assert "1 turn imported." in pipe("Sure?")
    assert "0 turns imported (2 already there)." in pipe("no", "no")
    assert sessions(db) == [[*texts, "no", "no", "Sure?"]]


def test_an_emptied_file_erases_its_document(db, load):
    load("notes.md", "The boiler code is 4417.")
    db.execute("CALL memory.run_realtime()")
    assert Memory(db).recall("ana", "boiler")
    load("notes.md", "")
    assert not Memory(db).recall("ana", "boiler")
