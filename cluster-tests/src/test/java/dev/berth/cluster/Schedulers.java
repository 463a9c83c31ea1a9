package dev.berth.cluster;

import java.util.List;
import java.util.function.Supplier;

/**
 * The pairs that run. Tests that want exactly what is shipped share one, which saves its start and
 * also shows that one test's pods leave nothing behind in Berth.
 */
final class Schedulers {
  private static List<Pair> running = List.of();
  private static boolean isShared;

  private Schedulers() {}

  static Pair shared() {
    if (!isShared) {
      own(() -> List.of(Pair.startAlone(Pair.Options.shipped())));
      isShared = true;
    }
    return running.get(0);
  }

  /** Starts pairs for one test, in place of any others. */
  static List<Pair> own(Supplier<List<Pair>> start) {
    endAll();
    running = start.get();
    return running;
  }

  static List<Pair> running() {
    return running;
  }

  static void endUnlessShared() {
    if (!isShared) {
      endAll();
    }
  }

  /** Leaves no scheduler running and the Lease free. */
  static void endAll() {
    Child.killAll();
    running = List.of();
    isShared = false;
    ControlPlane.shared().forgetLeader();
  }
}
