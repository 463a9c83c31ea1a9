package dev.berth.testkit;

import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.model.Action;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import java.util.List;

/** One dispatch of a {@link Host}, with the state on both sides of it. Immutable. */
public final class Turn {
  final DispatchTrace trace;

  Turn(DispatchTrace trace) {
    this.trace = trace;
  }

  /** The cluster just before the dispatch. */
  public ClusterView before() {
    return trace.before();
  }

  /** All that the dispatch returned, in order. */
  public List<Action> actions() {
    return trace.actions();
  }

  /** Returns the actions of one kind, in order. */
  public <T extends Action> List<T> actions(Class<T> kind) {
    return trace.actions(kind);
  }

  /** The cluster just after the dispatch. */
  public ClusterView after() {
    return trace.after();
  }

  @Override
  public String toString() {
    return actions().toString();
  }
}
