package dev.berth.formats.internal.scenario;

import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Value;
import dev.berth.topology.CellConfigException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;

/** Gathers what is wrong with a cell configuration, so that one error can list it all. */
final class CellFaults {
  private static final int MAX_LISTED = 200;

  private final Value root;
  private final List<InputException> found = new ArrayList<>();

  CellFaults(Value root) {
    this.root = root;
  }

  void add(InputException fault) {
    found.add(fault);
    if (found.size() > MAX_LISTED) {
      found.set(MAX_LISTED, root.error("has more problems; mend these first"));
      throw InputException.of(found);
    }
  }

  /** Returns what is read, or else notes the fault and returns a stand-in, so reading goes on. */
  <T> T or(T standIn, Supplier<T> read) {
    try {
      return read.get();
    } catch (InputException fault) {
      add(fault);
      return standIn;
    }
  }

  /** Adds the model's problems, except those that a stand-in for an unreadable value caused. */
  void add(CellConfigException refusal) {
    List<String> unread = found.stream().map(InputException::key).toList();
    for (CellConfigException.Problem problem : refusal.problems()) {
      Value place = locate(root, problem.place());
      boolean located = !place.path().equals(root.path());
      if (unread.stream().noneMatch(key -> isWithin(place.path(), key))) {
        found.add(place.error((located ? "" : problem.place() + ": ") + problem.message()));
      }
    }
  }

  void throwIfAny() {
    if (!found.isEmpty()) {
      found.sort(Comparator.comparingInt(InputException::line));
      throw InputException.of(found);
    }
  }

  /** Follows a key path as far as the file has it. Keys may themselves hold dots. */
  private static Value locate(Value from, String path) {
    if (from.isList() && path.startsWith("[")) {
      int end = path.indexOf(']');
      int index = Integer.parseInt(path.substring(1, end));
      List<Value> items = from.items();
      return index < items.size() ? locate(items.get(index), path.substring(end + 1)) : from;
    }
    if (!from.isMapping() || path.isEmpty()) {
      return from;
    }
    String rest = path.startsWith(".") ? path.substring(1) : path;
    if (isWithin(rest, "skuTypes") && from.keys().contains("gpuTypes")) {
      return locate(from.get("gpuTypes"), rest.substring("skuTypes".length()));
    }
    return from.keys().stream()
        .filter(key -> isWithin(rest, key))
        .max(Comparator.comparingInt(String::length))
        .map(key -> locate(from.get(key), rest.substring(key.length())))
        .orElseGet(() -> rest.matches("\\w+") ? from.get(rest) : from);
  }

  private static boolean isWithin(String path, String outer) {
    return path.equals(outer) || path.startsWith(outer + ".") || path.startsWith(outer + "[");
  }
}
