package dev.berth.core.decision;

import dev.berth.core.model.Pod;

/** The answer for one pod: {@link Placed} or {@link Refused}. */
public sealed interface Decision permits Placed, Refused {
  Pod pod();

  /** Returns one line for people. Its wording may change; programs should read the values. */
  String explain();
}
