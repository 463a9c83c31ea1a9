package dev.berth.testkit;

import dev.berth.core.model.Placement;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One dispatch of a {@link Host}, with the state on both sides of it. Immutable. */
public final class Turn {
  private final ClusterView before;
  private final List<Action> actions;
  private final ClusterView after;

  /** The gang of every pod that the host had before it. */
  final Map<String, Gang> gangOf;

  /** The gangs that were guaranteed when it began, unless it took their guarantee. */
  final Set<String> guaranteed;

  Turn(
      ClusterView before,
      List<Action> actions,
      ClusterView after,
      Map<String, Gang> gangOf,
      Set<String> guaranteed) {
    this.before = before;
    this.actions = actions;
    this.after = after;
    this.gangOf = gangOf;
    this.guaranteed = guaranteed;
  }

  public ClusterView before() {
    return before;
  }

  public List<Action> actions() {
    return actions;
  }

  /** Returns the actions of one kind, in order. */
  public <T extends Action> List<T> actions(Class<T> kind) {
    return actions.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  public ClusterView after() {
    return after;
  }

  Gang gang(String name) {
    return gangOf.values().stream()
        .filter(gang -> gang.name().equals(name))
        .findAny()
        .orElseThrow(() -> new AssertionError("gang " + name + " has no pods"));
  }

  /** What a gang's pods hold afterwards, in any state. */
  List<Placement> heldBy(Gang gang) {
    return gang.members().stream().flatMap(m -> after.placement(m.pod().name()).stream()).toList();
  }

  @Override
  public String toString() {
    return actions.toString();
  }
}
