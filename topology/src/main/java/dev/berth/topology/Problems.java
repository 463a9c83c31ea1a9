package dev.berth.topology;

import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Gathers faults, so that one error can list them all. */
final class Problems {
  private record Problem(String place, String message) implements CellConfigException.Problem {}

  private static final int MAX_LISTED = 200;
  private static final int MAX_CHOICES = 12;

  private final Set<CellConfigException.Problem> found = new LinkedHashSet<>();
  private int unlisted;

  void add(String place, String message) {
    if (found.size() < MAX_LISTED) {
      found.add(new Problem(place, message));
    } else {
      unlisted++;
    }
  }

  /** Adds a name that is not among those known. */
  void unknown(String place, String what, String name, Collection<String> known) {
    String choices = String.join(", ", Iterables.limit(known, MAX_CHOICES));
    String remedy =
        known.isEmpty()
            ? "declare it"
            : "use one of " + choices + (known.size() > MAX_CHOICES ? ", ..." : "");
    add(place, "\"" + name + "\" is not " + what + "; " + remedy);
  }

  Problems copy() {
    Problems copy = new Problems();
    copy.found.addAll(found);
    copy.unlisted = unlisted;
    return copy;
  }

  void throwIfAny() {
    List<CellConfigException.Problem> all = new ArrayList<>(found);
    if (unlisted > 0) {
      all.add(new Problem("physicalCluster", "and " + unlisted + " more"));
    }
    if (!all.isEmpty()) {
      throw new CellConfigException(all);
    }
  }
}
