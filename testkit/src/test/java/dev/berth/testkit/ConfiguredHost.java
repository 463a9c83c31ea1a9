package dev.berth.testkit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.MaintenanceRules;
import dev.berth.testkit.internal.oracle.MinRuntimeRule;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A host with settings and disruption budgets, which each of its dispatchers is given. */
final class ConfiguredHost {
  private static final Duration EVICTION_RETRY = Duration.ofMinutes(1);

  final Host host;
  private final Map<String, Consumer<Dispatcher>> settings = new TreeMap<>();

  /** By name, each with what the evictions so far have left of it. */
  private final Map<String, DisruptionBudget> budgets = new TreeMap<>();

  private final RepairClock repairs = new RepairClock();
  private final OrderClock service = new OrderClock();
  private Duration minRuntime = Duration.ZERO;
  private boolean reclaimsFairShare;
  private Optional<Duration> halfLife = Optional.empty();

  ConfiguredHost(Host host) {
    this.host = host;
    host.afterBuild = this::applyTo;
  }

  private void applyTo(Dispatcher dispatcher) {
    repairs.restart();
    dispatcher.setMinRuntime(minRuntime);
    setHalfLife(halfLife);
    setReclaimFairShare(reclaimsFairShare);
    settings.values().forEach(setting -> setting.accept(dispatcher));
    budgets.values().forEach(dispatcher::putBudget);
  }

  /**
   * Dispatches, and asserts that budgets, windows, the order, minimum run times and times for
   * repair are kept.
   */
  Turn dispatch() {
    repairs.noteLosses(host);
    Turn turn = host.dispatch();
    repairs.assertKept(turn.trace);
    Eviction.allOf(turn.trace).forEach(eviction -> MinRuntimeRule.check(eviction, minRuntime));
    budgets.replaceAll((name, budget) -> BudgetInvariants.assertKept(turn.trace, budget));
    BudgetInvariants.assertNoneCountedTwice(turn.trace, budgets());
    service.assertKept(turn.trace);
    assertThat(MaintenanceRules.undrained(turn.trace, host.windows.values()))
        .as("gangs in an open window")
        .allMatch(this::mayStay);
    return turn;
  }

  private boolean mayStay(Gang gang) {
    return host.hosted(gang.name()).keptAPodAt.isAfter(host.now().minus(EVICTION_RETRY))
        || gang.members().stream()
            .anyMatch(
                member ->
                    !member.evictable()
                        || budgets.values().stream()
                            .anyMatch(budget -> BudgetInvariants.selects(budget, member.pod())));
  }

  void setHalfLife(Optional<Duration> time) {
    halfLife = time;
    host.queues()
        .ifPresent(
            queues -> time.ifPresentOrElse(queues::setUsageHalfLife, queues::clearUsageHalfLife));
  }

  void setReclaimFairShare(boolean on) {
    reclaimsFairShare = on;
    host.queues().ifPresent(queues -> queues.setReclaimFairShare(on));
  }

  void forgetPastUsage() {
    Optional<Duration> time = halfLife;
    setHalfLife(Optional.empty());
    dispatch();
    setHalfLife(time);
  }

  /** Applies a setting now and after each restart, in place of the one of its name. */
  void configure(String name, Consumer<Dispatcher> setting) {
    settings.put(name, setting);
    setting.accept(host.dispatcher());
  }

  void setMinRuntime(Duration time) {
    minRuntime = time;
    host.dispatcher().setMinRuntime(time);
  }

  void reapply(String setting) {
    settings.getOrDefault(setting, unused -> {}).accept(host.dispatcher());
  }

  List<DisruptionBudget> budgets() {
    return List.copyOf(budgets.values());
  }

  void putBudget(DisruptionBudget budget) {
    budgets.put(budget.name(), budget);
    host.dispatcher().putBudget(budget);
  }

  void removeBudgets() {
    budgets.keySet().forEach(host.dispatcher()::removeBudget);
    budgets.clear();
  }

  /** Returns a host with the same settings, nodes and time, and a dispatcher without a past. */
  ConfiguredHost withoutHistory() {
    Host fresh = new Host(Dispatcher::builder, host.cells(), host.tree());
    ConfiguredHost copy = new ConfiguredHost(fresh);
    settings.forEach(copy::configure);
    copy.setMinRuntime(minRuntime);
    copy.setHalfLife(halfLife);
    copy.setReclaimFairShare(reclaimsFairShare);
    fresh.setJobOrder(host.order());

    budgets.values().forEach(copy::putBudget);
    // Both orders are kept: events pick nodes by the host's, and ties go by the dispatcher's.
    fresh.nodes.putAll(host.nodes);
    host.dispatcher()
        .snapshot()
        .nodes()
        .forEach(node -> fresh.putNode(requireNonNull(host.nodes.get(node.name()))));
    fresh.pass(Duration.between(fresh.now(), host.now()));
    fresh.lastName = host.lastName;
    return copy;
  }
}
