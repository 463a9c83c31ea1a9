package dev.berth.testkit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Placement;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One dispatch of a {@link Host}, with the state on both sides of it. Immutable. */
public final class Turn {
  private final ClusterView before;
  private final List<Action> actions;
  private final ClusterView after;

  /** The gangs that the host had before it, by name. */
  final Map<String, Gang> gangs;

  /** The gangs that were guaranteed when it began, unless it took their guarantee. */
  final Set<String> guaranteed;

  /** The gangs that had been let onto held room and had used up their run time when it began. */
  final Set<String> overrunning;

  /** What was left of each disruption budget when it began. */
  final List<DisruptionBudget> budgets;

  Turn(
      ClusterView before,
      List<Action> actions,
      ClusterView after,
      Map<String, Gang> gangs,
      Set<String> guaranteed,
      Set<String> overrunning,
      List<DisruptionBudget> budgets) {
    this.before = before;
    this.actions = actions;
    this.after = after;
    this.gangs = gangs;
    this.guaranteed = guaranteed;
    this.overrunning = overrunning;
    this.budgets = budgets;
  }

  /** The cluster just before the dispatch. */
  public ClusterView before() {
    return before;
  }

  /** All that the dispatch returned, in order. */
  public List<Action> actions() {
    return actions;
  }

  /** Returns the actions of one kind, in order. */
  public <T extends Action> List<T> actions(Class<T> kind) {
    return actions.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  /** The cluster just after the dispatch. */
  public ClusterView after() {
    return after;
  }

  Gang gang(String name) {
    GangInvariants.require(gangs.containsKey(name), () -> "gang " + name + " has no pods");
    return requireNonNull(gangs.get(name));
  }

  /** What a gang's pods held before, in any state. */
  List<Placement> formerlyHeldBy(Gang gang) {
    return gang.members().stream().flatMap(m -> before.placement(m.pod().name()).stream()).toList();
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
