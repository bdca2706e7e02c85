"""mem0, Chroma, LangGraph's store and hardwon, behind one way of searching.

`peers.py` runs `peer_stores.py NAME FOLDER MODEL fill|serve` in each one's environment. Each line of input is a search,
answered with its seconds and the rules that were found.
"""

import json
import sys
import time
from pathlib import Path

SIZE, TOP = 384, 5


def embedder(model):
    """The same file and the same steps as hardwon's."""
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer, options = Tokenizer.from_file(f"{model}/tokenizer.json"), onnxruntime.SessionOptions()
    tokenizer.no_padding()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(f"{model}/onnx/model_quantized.onnx", options)

    def embed(text):
        ids = np.array([tokenizer.encode(text).ids])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = session.run(None, given)[0][0].mean(axis=0)
        return (pooled / np.linalg.norm(pooled)).tolist()

    return embed


def chroma(folder, embed):
    import chromadb

    client = chromadb.PersistentClient(f"{folder}/chroma", chromadb.Settings(anonymized_telemetry=False))
    store = client.get_or_create_collection("lessons", embedding_function=None, metadata={"hnsw:space": "cosine"})

    def fill(lessons):
        for start in range(0, len(lessons), 2_000):
            ids, texts, vectors = zip(*lessons[start : start + 2_000], strict=True)
            store.add(list(ids), list(vectors), documents=list(texts))

    return fill, lambda text: store.query([embed(text)], n_results=TOP)["documents"][0]


def mem0(folder, embed):
    from mem0 import Memory

    unused = {"provider": "openai", "config": {"api_key": "dummy", "openai_base_url": "http://127.0.0.1:0"}}
    qdrant = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": SIZE}
    memory = Memory.from_config(
        {"llm": unused, "embedder": unused, "history_db_path": f"{folder}/history.db"}
        | {"vector_store": {"provider": "qdrant", "config": qdrant}}
    )
    known = {}
    memory.embedding_model.embed = lambda text, *_, **__: known.get(text) or embed(text)
    memory.vector_store._bm25_encoder = False  # dense search only, which is the faster

    def fill(lessons):
        for _, text, vector in lessons:
            known[text] = vector
            memory.add(text, user_id="u", infer=False)

    def search(text):
        return [each["memory"] for each in memory.search(text, filters={"user_id": "u"}, top_k=TOP)["results"]]

    return fill, search


def langgraph(folder, embed):
    import pysqlite3

    sys.modules["sqlite3"] = pysqlite3  # some builds of Python cannot load the extension that it needs
    from langgraph.store.base import PutOp
    from langgraph.store.sqlite import SqliteStore

    known = {}
    index = {"dims": SIZE, "embed": lambda texts: [known.get(t) or embed(t) for t in texts], "text_fields": ["text"]}
    store = SqliteStore(pysqlite3.connect(f"{folder}/langgraph.db", isolation_level=None), index=index)
    store.setup()

    def fill(lessons):
        known.update((text, vector) for _, text, vector in lessons)
        for start in range(0, len(lessons), 1_000):
            store.batch([PutOp(("lessons",), id, {"text": text}) for id, text, _ in lessons[start : start + 1_000]])

    return fill, lambda text: [each.value["text"] for each in store.search(("lessons",), query=text, limit=TOP)]


def hardwon(model):
    from hardwon import Memory

    memory = Memory(settings={"embedder": model})
    return lambda text: [lesson.rule for lesson in memory.recall(text)]


def main(name, folder, model, job):
    if name == "hardwon":
        search = hardwon(model)
    else:
        fill, search = {"chroma": chroma, "mem0": mem0, "langgraph": langgraph}[name](folder, embedder(model))
        if job == "fill":
            fill(json.loads(Path(folder, "lessons.json").read_text()))
    for line in sys.stdin:
        started = time.perf_counter()
        found = search(line.strip())
        print(json.dumps([time.perf_counter() - started, found]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
