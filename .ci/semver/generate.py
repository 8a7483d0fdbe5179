#!/usr/bin/env python3
"""Writes src/*.rs and features.json from what rustdoc and cargo say of a release. Run it only at a release.

usage: generate.py CHECKOUT_OF_THE_RELEASE

A plain function is coerced to a pointer. A generic or async one is called by a function with the released signature,
which fails if a bound gets tighter. Whatever this script does not know how to use stops it.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = Any
HERE = Path(__file__).resolve().parent
MODULES = {
    "tutur": "gateway",
    "tutur-channels": "channels",
    "tutur-chunker": "chunker",
    "tutur-coalescer": "coalescer",
    "tutur-delay": "delay",
    "tutur-telegram-preview": "telegram_preview",
}
PRELUDE = """AsRef Box Clone Copy Default Eq ExactSizeIterator FnMut From FromIterator Future Into Iterator Option Ord
    PartialEq PartialOrd Result Send String Sync Unpin Vec"""
# Rustdoc names the private module that defines an item, so the public paths are listed here.
FOREIGN = """std::fmt::Debug std::fmt::Display std::hash::Hash std::io::Write std::ops::Range std::ops::RangeInclusive
    std::panic::RefUnwindSafe std::panic::UnwindSafe std::path::Path std::path::PathBuf std::str::FromStr std::sync::Arc
    std::time::Duration std::time::Instant actix::Actor actix::Addr actix::Context actix::Handler actix::Message
    actix::Recipient actix::ArbiterHandle bytes::Bytes futures_util::Stream serde::Serialize
    serde::de::DeserializeOwned std::borrow::Cow"""
IMPORTS = {path.rsplit("::", 1)[1]: path for path in FOREIGN.split()}
# No program on stable Rust depends on these as bounds.
SKIPPED_TRAITS = {"Drop", "Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}
# What `async_trait` calls a lifetime that the source leaves out.
MACRO_LIFETIME = r"'life\d"


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def angled(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


def tagged(value: Json) -> tuple[str, Json]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def is_exhaustive(item: Json) -> bool:
    return "non_exhaustive" not in item["attrs"]


class Writer:
    """Writes the Rust that uses one crate."""

    def __init__(self, name: str, crates: dict[str, Json]) -> None:
        self.name, self.crates = name, crates
        self.imports: set[str] = set()
        self.self_type = ""

    def item(self, id: int) -> Json:
        return self.crates[self.name]["index"][str(id)]

    def exports(self, name: str) -> list[Json]:
        index = self.crates[name]["index"]
        root = index[str(self.crates[name]["root"])]
        return [index[str(id)]["inner"]["use"] for id in root["inner"]["module"]["items"]]

    def imported(self, path: str) -> str:
        self.imports.add(path)
        return path.rsplit("::", 1)[1]

    def path(self, path: Json, more: list[str] | None = None) -> str:
        crate, *_, name = self.crates[self.name]["paths"][str(path["id"])]["path"]
        if crate in self.crates:
            name = self.imported(f"{crate}::{name}")
        elif name == "Deserialize":
            return self.imported(IMPORTS["DeserializeOwned"])
        elif name == "Error":
            name = "std::error::Error"
        elif name not in PRELUDE.split():
            name = self.imported(IMPORTS[name])
        kind, inner = tagged(path["args"] or "none")
        if kind == "parenthesized":
            return f"{name}({', '.join(map(self.type, inner['inputs']))}){self.returns(inner['output'])}"
        parts = [it.get("lifetime") or self.type(it["type"]) for it in inner["args"]] if inner else []
        parts = [re.sub(MACRO_LIFETIME, "'_", part) for part in parts]
        for it in inner["constraints"] if inner else []:
            parts.append(f"{it['name']} = {self.type(it['binding']['equality']['type'])}")
        return f"{name}{angled(parts + (more or []))}"

    def type(self, type: Json) -> str:
        kind, inner = tagged(type)
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "generic" | "primitive":
                return self.self_type if inner == "Self" else str(inner)
            case "tuple":
                return f"({', '.join(map(self.type, inner))})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "borrowed_ref":
                lifetime = re.sub(MACRO_LIFETIME, "", inner["lifetime"] or "")
                return f"&{lifetime} {'mut ' * inner['is_mutable']}{self.type(inner['type'])}"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                return "dyn " + " + ".join(self.path(it["trait"]) for it in inner["traits"])
        raise NotImplementedError(type)

    def returns(self, type: Json) -> str:
        return f" -> {self.type(type)}" if type and type != {"tuple": []} else ""

    def bounds(self, bounds: Json) -> str:
        def one(kind: str, inner: Json) -> str:
            if kind == "use":
                return f"use<{', '.join(tagged(it)[1] for it in inner)}>"
            return str(inner) if kind == "outlives" else self.path(inner["trait"])

        return " + ".join(one(*tagged(bound)) for bound in bounds)

    def generics(self, *sets: Json) -> list[str]:
        bounds: dict[str, list[Json]] = {}
        for parameter in (it for generics in sets for it in generics["params"]):
            kind = parameter["kind"].get("type", {})
            if not kind.get("is_synthetic") and parameter["name"] != "'de":
                bounds.setdefault(parameter["name"], []).extend(kind.get("bounds", []))
        for predicate in (it for generics in sets for it in generics["where_predicates"]):
            # A bound on a concrete type, as serde's derive writes, always holds.
            if name := predicate["bound_predicate"]["type"].get("generic"):
                bounds[name] += predicate["bound_predicate"]["bounds"]
        return [f"{name}: {self.bounds(it)}" if it else name for name, it in bounds.items()]

    def function(self, item: Json, callee: str, outer: list[str]) -> str:
        function, name = item["inner"]["function"], item["name"]
        inputs = {"this" if it == "self" else it: self.type(type) for it, type in function["sig"]["inputs"]}
        output = self.returns(function["sig"]["output"])
        generics = outer + self.generics(function["generics"])
        is_async, is_const = function["header"]["is_async"], function["header"]["is_const"]
        borrows = sum(type.count("&") for type in inputs.values())
        lifetime = []
        # Only a method's result borrows from its first parameter without saying so.
        if inputs.get("this", "").startswith("& ") and borrows > 1 and re.search("& |'_", output):
            lifetime = ["'this"]
            inputs["this"] = inputs["this"].replace("& ", "&'this ", 1)
            output = output.replace("& ", "&'this ").replace("'_", "'this")
        if not (generics or is_async or is_const or "impl " in "".join([*inputs.values(), output])):
            binder = f"for{angled(lifetime)}" if lifetime else ""
            return f"const _: {binder} fn({', '.join(inputs.values())}){output} = {callee};"

        def wrapper(keyword: str, name: str, result: str, end: str = "", also: str = "") -> str:
            names = [it + (f" + {also}" if ":" in it else f": {also}") if also else it for it in generics]
            types = [f"{type} + {also}" if also and type.startswith("impl ") else type for type in inputs.values()]
            parameters = ", ".join(map("{}: {}".format, inputs, types))
            head = f"{keyword} fn {name}{angled(lifetime + names)}({parameters}){result}"
            return f"{head} {{ {callee}({', '.join(inputs)}){end} }}"

        # Rustdoc does not tell whether a hidden type is `Send`. In the release, each is.
        is_generic = bool(generics) or any("impl " in type for type in inputs.values())
        if is_async:
            result = f" -> impl Future<Output = {output.removeprefix(' -> ') or '()'}> + Send"
        elif output.startswith(" -> impl ") and "Send" not in output:
            result = output + " + Send"
        else:
            return wrapper("const" * is_const, name, output)
        if not is_generic:
            return wrapper("", name, result)
        exact = wrapper("async" * is_async, name, output, ".await" * is_async)
        return exact + "\n" + wrapper("", f"{name}_is_send", result, also="Send")

    def gate(self, item: Json, text: str) -> str:
        """The feature that a line needs. The step builds without features too, so none can be missed."""
        if item["name"] == "outbox":
            return '#[cfg(feature = "outbox")]\n' + text
        if self.name != "tutur_channels" and (str(item["name"]).endswith("Actor") or "Message<" in text):
            return '#[cfg(feature = "actor")]\n' + text
        return text

    def impls(self, owner: int, ids: list[int]) -> Iterator[str]:
        traits: dict[tuple[str, str, bool], list[str]] = {}
        for impl in (self.item(id)["inner"]["impl"] for id in ids):
            trait = impl["trait"]
            if impl["blanket_impl"] or impl["is_negative"] or (trait and trait["path"] in SKIPPED_TRAITS):
                continue
            # Rustdoc lists an actor's handler under its message too, which may exist without the actor.
            if trait and trait["path"] == "Handler" and impl["for"]["resolved_path"]["id"] != owner:
                continue
            self.self_type, generics = self.type(impl["for"]), self.generics(impl["generics"])
            if impl["is_synthetic"]:
                # An auto trait's impl leaves out the bounds of the type itself.
                generics = self.generics(tagged(self.item(owner)["inner"])[1]["generics"], impl["generics"])
            members = [self.item(id) for id in impl["items"]]
            if trait:
                types = [(it["name"], it["inner"]["assoc_type"]) for it in members if "assoc_type" in it["inner"]]
                bound = self.path(trait, [f"{name} = {self.type(it['type'])}" for name, it in types])
                if "& " in bound:
                    bound = "for<'any> " + bound.replace("& ", "&'any ")
                group = (angled(generics), self.self_type, bound.startswith("Message<"))
                traits.setdefault(group, []).append(bound)
                continue
            for member in members:
                path = f"{self.self_type.split('<')[0]}::{member['name']}"
                if constant := member["inner"].get("assoc_const"):
                    yield f"const _: {self.type(constant['type'])} = {path};"
                else:
                    yield self.gate(member, self.function(member, path, generics))
        for number, ((parameters, type, _), bounds) in enumerate(traits.items(), 1):
            name = "traits" if len(traits) == 1 else f"traits_{number}"
            text = f"fn {name}{parameters}(value: {type}) -> impl {' + '.join(sorted(bounds))} {{ value }}"
            yield self.gate({"name": name}, text)

    def fields(self, ids: list[int | None]) -> dict[str, str]:
        fields = [self.item(id) for id in ids if id is not None]
        return {field["name"]: self.type(field["inner"]["struct_field"]) for field in fields}

    def struct(self, item: Json, name: str, type: str, generics: str) -> Iterator[str]:
        kind, inner = tagged(item["inner"]["struct"]["kind"])
        ids = inner["fields"] if kind == "plain" else inner or []
        fields = self.fields(ids)
        if fields:
            reads = "".join(f"let _: {it} = value.{field};" for field, it in fields.items())
            yield f"fn fields{generics}(value: {type}) {{ {reads} }}"
        if is_exhaustive(item) and not (inner["has_stripped_fields"] if kind == "plain" else None in ids):
            copies = [f"{field}: value.{field}" if kind == "plain" else f"value.{field}" for field in fields]
            literal = {"plain": "{} {{ {} }}", "tuple": "{}({})", "unit": "{}"}[kind].format(name, ", ".join(copies))
            yield f"fn literal{generics}(value: {type}) -> {type} {{ {literal} }}"

    def enum(self, item: Json, name: str, type: str, generics: str) -> Iterator[str]:
        builds, arms = [], []
        for variant in map(self.item, item["inner"]["enum"]["variants"]):
            if not is_exhaustive(variant):
                raise NotImplementedError(variant)
            path = f"{name}::{variant['name']}"
            kind, inner = tagged(variant["inner"]["variant"]["kind"])
            if kind == "plain":
                builds.append(f"let _: {type} = {path};")
                arms.append(f"{path} => {{}}")
            elif kind == "tuple":
                builds.append(f"let _: fn({', '.join(self.fields(inner).values())}) -> {type} = {path};")
                arms.append(f"{path}({', '.join('_' for _ in inner)}) => {{}}")
            else:
                fields = self.fields(inner["fields"])
                names = ", ".join(fields)
                builds.append(f"let _: fn({', '.join(fields.values())}) -> {type} = |{names}| {path} {{ {names} }};")
                arms.append(f"{path} {{ {names} }} => {{}}")
        if not is_exhaustive(item):
            arms.append("_ => {}")
        yield f"fn variants{generics}(value: {type}) {{ {''.join(builds)} match value {{ {' '.join(arms)} }} }}"

    def trait(self, item: Json, name: str) -> Iterator[str]:
        trait = item["inner"]["trait"]
        required, every = [], []
        for method in map(self.item, trait["items"]):
            function = method["inner"]["function"]
            is_async = any(it["name"] == "'async_trait" for it in function["generics"]["params"])
            output = function["sig"]["output"]
            if is_async:
                for _ in ("Pin", "Box"):
                    output = output["resolved_path"]["args"]["angle_bracketed"]["args"][0]["type"]
                future = output["dyn_trait"]["traits"][0]["trait"]["args"]["angle_bracketed"]
                output = future["constraints"][0]["binding"]["equality"]["type"]
            self.self_type = "Self"
            inputs = [(it, self.type(type)) for it, type in function["sig"]["inputs"]]
            parameters = [type.replace("Self", it) if it == "self" else f"{it}: {type}" for it, type in inputs]
            head = f"{'async' * is_async} fn {method['name']}({', '.join(parameters)}){self.returns(output)}"
            every.append(head + " { unimplemented!() }")
            required += [] if function["has_body"] else every[-1:]
            # A method that gained `Self: Sized` could still be implemented, but not called on an object.
            arguments = ", ".join(["this", *(it for it, _ in inputs[1:])])
            call = f"{name}::{method['name']}({arguments}){'.await' * is_async}"
            yield head.replace("& self", f"this: &dyn {name}") + f" {{ {call} }}"
        bounds = self.bounds(trait["bounds"])
        yield f"fn supertraits(value: impl {name}) -> impl {bounds} {{ value }}"
        macro = "#[tutur_channels::async_trait]\n" * any(it.startswith("async") for it in every)
        # Where the trait allows it, the type borrows.
        declared, used = (";", "") if "'static" in bounds else ("<'a>(pub &'a str);", "<'_>")
        for type, methods in {"OnlyRequired": required, "EveryMethod": every}.items():
            if type == "OnlyRequired" or every != required:
                yield f"struct {type}{declared}\n{macro}impl {name} for {type}{used} {{ {' '.join(methods)} }}"
        for impl in (self.item(id)["inner"]["impl"] for id in self.crates[self.name]["index"] if self.is_impl(id)):
            if impl["for"].get("dyn_trait", {}).get("traits", [{}])[0].get("trait", {}).get("id") == item["id"]:
                other = self.path(impl["trait"])
                yield f"fn {snake(other)}(value: Box<dyn {name}>) -> impl {other} {{ value }}"

    def is_impl(self, id: int) -> bool:
        return "impl" in self.item(id)["inner"]

    def uses(self, export: Json) -> Iterator[str]:
        name = self.imported(f"{self.name}::{export['name']}")
        item = self.item(export["id"])
        kind, inner = tagged(item["inner"])
        match kind:
            case "function":
                yield self.function(item, name, []).replace(f"fn {name}", "fn call")
            case "type_alias":
                yield f"const _: fn({name}) -> {self.type(inner['type'])} = |same| same;"
            case "trait":
                yield from self.trait(item, name)
            case "struct" | "enum":
                parameters = inner["generics"]["params"]
                type = self.self_type = name + angled([it["name"] for it in parameters])
                if defaults := [it for p in parameters if (it := p["kind"].get("type", {}).get("default"))]:
                    yield f"const _: fn({name}) -> {name}{angled(list(map(self.type, defaults)))} = |same| same;"
                shape = self.struct if kind == "struct" else self.enum
                yield from shape(item, name, type, angled(self.generics(inner["generics"])))
                yield from self.impls(item["id"], inner["impls"])
            case _:
                raise NotImplementedError(item)

    def reexport(self, export: Json) -> str:
        path, source = f"{self.name}::{export['name']}", export["source"]
        if source in self.crates:
            names = ", ".join(it["name"] for it in self.exports(source))
            return f"use {path}::{{{names}}};"
        if source.split("::")[0] in self.crates:
            return f"const _: fn({path}) -> {source} = |same| same;"
        return f"use {path};"

    def module(self, export: Json) -> str:
        self.imports = set()
        is_own = str(export["id"]) in self.crates[self.name]["index"]
        body = "\n".join(self.uses(export)) if is_own else self.reexport(export)
        body = re.sub(r"^(?=(const|async)? ?fn |struct )", "pub ", body, flags=re.MULTILINE)
        gated = self.gate({"name": export["name"]}, "")
        if gated:
            body = body.replace(gated, "")
        elif '"actor"' in body:
            self.imports.remove(IMPORTS["Message"])
            body = body.replace("Message<", "actix::Message<")
        groups: dict[str, list[str]] = {}
        for path in self.imports:
            parent, name = path.rsplit("::", 1)
            groups.setdefault(parent, []).append(name)
        imports = "".join(f"use {parent}::{{{', '.join(names)}}};" for parent, names in groups.items())
        return f"{gated}pub mod {snake(export['name'])} {{ {imports}\n\n{body} }}"

    def file(self) -> str:
        modules = [self.module(export) for export in sorted(self.exports(self.name), key=lambda it: it["name"].lower())]
        return "\n\n".join([f"//! The released API of `{self.name}`, as `generate.py` wrote it.", *modules]) + "\n"


def main(checkout: str) -> None:
    # Without `simulator`, whose API is unstable. Rustdoc leaves out what is hidden.
    doc = "cargo doc --locked --no-deps --lib --no-default-features --features tutur/outbox,tutur/telegram"
    packages = [f"--package={name}" for name in MODULES]
    environment = {**os.environ, "RUSTDOC": str(HERE / "rustdoc-json")}
    subprocess.run(doc.split() + packages, cwd=checkout, env=environment, check=True)
    metadata = json.loads(
        subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=checkout)
    )

    features = {}
    for package in sorted(metadata["packages"], key=lambda it: it["name"]):
        if package["name"] in MODULES:
            own = package["features"]
            features[package["name"]] = {name: [it for it in own[name] if it in own] for name in own}
    (HERE / "features.json").write_text(json.dumps(features, indent=2) + "\n")

    modules = {name.replace("-", "_"): module for name, module in MODULES.items()}
    docs = Path(metadata["target_directory"], "doc")
    crates = {name: json.loads((docs / f"{name}.json").read_text()) for name in modules}
    for name, module in modules.items():
        (HERE / "src" / f"{module}.rs").write_text(Writer(name, crates).file())
    subprocess.run(["rustfmt", "--edition", "2024", HERE / "src/lib.rs"], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
