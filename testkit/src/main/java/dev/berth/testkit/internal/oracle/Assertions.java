package dev.berth.testkit.internal.oracle;

import java.util.function.Supplier;

/** Assertions that need no test framework. */
public final class Assertions {
  private Assertions() {}

  public static void require(boolean condition, Supplier<String> otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise.get());
    }
  }
}
