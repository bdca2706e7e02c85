#!/usr/bin/env bash
# Write conversations in every shape, each through its own library: `make.sh WORK SOURCE FOLDER`, with full paths.
# The fixtures are what it makes of ../conversations.jsonl. WORK is a scratch folder for the libraries; it needs uv and
# npm. The models are scripted, and only loopback is used.
set -euo pipefail
work=$1 source=$2 out=$3 here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$work/js" "$work/home" "$out"
cd "$work"

if [ ! -d py ]; then
  uv venv py && uv venv px
  uv pip install --python py anthropic==2.25.0 inspect-ai==0.3.299 langchain==1.7.1 langchain-openai==1.8.11 \
    langfuse==5.4.0 langsmith==0.18.4 openai==3.76.1 pydantic-ai-slim==2.85.0 \
    openinference-instrumentation-langchain==0.1.90 openinference-instrumentation-openai==0.1.81 \
    opentelemetry-instrumentation-openai-v2==2.4b0 opentelemetry-util-genai==0.4b0
  uv pip install --python px arize-phoenix==20.24.0 "opentelemetry-sdk<1.44"
  uv pip install --no-deps --target harbor --python-version 3.12 harbor==0.26.0
  uv pip install --no-deps --target old opentelemetry-instrumentation-openai==0.40.14 opentelemetry-semantic-conventions-ai==0.4.9
  npm install --prefix js ai4@npm:ai@4.3.19 ai5@npm:ai@5.0.299 ai@6.0.347 zod@3 \
    @opentelemetry/{api,context-async-hooks,otlp-transformer,sdk-trace-base}
fi

# An instrumentation keeps its settings for good, so some have a process to themselves.
make() { env -i HOME="$work/home" PATH="$PATH" PYTHONPATH="${extra:-}" PYTHONPYCACHEPREFIX="$work/pyc" "${venv:-py}/bin/python" "$here/make.py" "$source" "$out" "$@"; }
make from_providers.{chat_completions,responses,anthropic_messages,openinference,genai}
make from_providers.genai_latest
extra=old make from_providers.genai_indexed
make from_langchain.{langchain,langsmith,openinference_langchain,langfuse}
venv=px make from_phoenix.phoenix
extra=harbor make from_others.{atif,pydantic_ai,inspect}
cp "$here/from_vercel.mjs" js && node js/from_vercel.mjs "$source" "$out"

# Stack traces name the folders that were used.
sed -i "s|$work|/libs|g; s|$here|/make|g" "$out"/*.json "$out"/*.jsonl
xz --force "$out"/*.json "$out"/*.jsonl
