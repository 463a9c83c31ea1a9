package dev.berth.formats.internal.scenario;

import dev.berth.core.internal.text.Spelling;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Value;
import java.util.Collection;
import java.util.function.Supplier;

/** Where something stands in its file, for faults that show only when it runs. */
public record Place(String file, int line, String key) {
  static Place of(Value value) {
    return new Place(value.file(), value.line(), value.path());
  }

  public InputException error(String problem) {
    return new InputException(file, line, key, problem);
  }

  /** Runs a step, and reports its {@link IllegalArgumentException} at this place. */
  public <T> T checked(Supplier<T> step) {
    try {
      return step.get();
    } catch (IllegalArgumentException e) {
      throw error(String.valueOf(e.getMessage()));
    }
  }

  /** Refuses the name under a key of this place if it looks like a typo for a known one. */
  public void refuseTypo(String under, String what, String name, Collection<String> known) {
    if (!known.contains(name) && Spelling.closest(name, known).isPresent()) {
      throw new Place(file, line, key + "." + under).unknown(what, name, known);
    }
  }

  /** An error for a name that is not among the known ones, which suggests the likely one. */
  public InputException unknown(String what, String name, Collection<String> known) {
    return error("unknown " + what + " \"" + name + "\"; " + Spelling.remedy(name, known));
  }
}
