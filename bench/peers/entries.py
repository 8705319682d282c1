"""Who takes part."""

from bench.peers.workers import Entry

SQL = Entry("pg_memory, SQL", "ours:ThroughSql")
SHIM = Entry("pg_memory, shim", "ours:ThroughShim")
LANGGRAPH_TORCH = Entry("LangGraph, sentence-transformers", "langgraph:WithTorch", "langgraph")
LANGGRAPH_INT8 = Entry("LangGraph, our int8 embedder", "langgraph:WithInt8", "langgraph")
MEM0_TORCH = Entry("Mem0, sentence-transformers", "mem0:WithTorch", "mem0")
MEM0_INT8 = Entry("Mem0, our int8 embedder", "mem0:WithInt8", "mem0")
MEM0_RERANKER = Entry("Mem0, int8 and a cross-encoder", "mem0:WithReranker", "mem0")
CHUNKSHOP = Entry("chunkshop, int8", "chunkshop:Chunkshop", "chunkshop")

USUAL = [SQL, SHIM, LANGGRAPH_TORCH, LANGGRAPH_INT8, MEM0_TORCH, MEM0_INT8, CHUNKSHOP]
