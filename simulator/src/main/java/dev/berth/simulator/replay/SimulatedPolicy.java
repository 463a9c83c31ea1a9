package dev.berth.simulator.replay;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.formats.config.Policy;
import dev.berth.gang.Dispatcher;
import dev.berth.queue.Queues;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A named way to set up the dispatcher of a {@link Simulation}. Immutable. */
public final class SimulatedPolicy {
  /** A dispatcher that has the nodes, and whether it is to be told the jobs' tenants. */
  record Ready(Dispatcher dispatcher, boolean tenants, Map<String, String> renamedQueues) {
    Ready(Dispatcher dispatcher, boolean tenants) {
      this(dispatcher, tenants, Map.of());
    }
  }

  private final String name;
  private final List<String> levels;
  private final Function<ReplayInput, Ready> setUp;

  private SimulatedPolicy(String name, List<String> levels, Function<ReplayInput, Ready> setUp) {
    checkArgument(!name.isBlank(), "a policy's name is empty; give it one");
    this.name = name;
    this.levels = levels;
    this.setUp = setUp;
  }

  /** The names of the stock policies. Later releases may add more. */
  public static List<String> stockNames() {
    return StockPolicies.names();
  }

  /**
   * Returns a stock policy. None of them has cells, so all ignore the jobs' tenants.
   *
   * @throws IllegalArgumentException if the name is not one of {@link #stockNames}
   */
  public static SimulatedPolicy stock(String name) {
    checkArgument(
        stockNames().contains(name),
        "policy \"%s\" is not known; use one of %s",
        name,
        String.join(", ", stockNames()));
    return new SimulatedPolicy(
        name,
        List.of(),
        input ->
            new Ready(
                withNodes(StockPolicies.dispatcher(name, input), input),
                false,
                StockPolicies.renamedQueues(name, input)));
  }

  /** Returns the policy of a file. If it has no tenants, those that jobs name are ignored. */
  public static SimulatedPolicy of(String name, Policy policy) {
    return new SimulatedPolicy(
        name,
        policy.levels(),
        input -> {
          Queues queues = Queues.of();
          Dispatcher dispatcher = withNodes(Dispatcher.builder().queues(queues).build(), input);
          policy.applyTo(dispatcher, queues);
          return new Ready(dispatcher, !policy.cells(input.nodes()).tenants().isEmpty());
        });
  }

  /**
   * Returns a policy made in Java. Jobs that name a tenant that it lacks are rejected, unless it is
   * {@link #ignoringTenants}.
   *
   * @param dispatchers gives a new dispatcher for each run, with new plugins and without nodes
   */
  public static SimulatedPolicy of(String name, Supplier<Dispatcher> dispatchers) {
    requireNonNull(dispatchers);
    return new SimulatedPolicy(
        name,
        List.of(),
        input -> {
          Dispatcher dispatcher = dispatchers.get();
          checkState(
              dispatcher.snapshot().nodes().isEmpty(),
              "policy \"%s\": its dispatcher has nodes already; build a new one for each run",
              name);
          return new Ready(withNodes(dispatcher, input), true);
        });
  }

  /** Returns a like policy that is given the jobs without their tenants and pinned cells. */
  public SimulatedPolicy ignoringTenants() {
    return new SimulatedPolicy(
        name,
        levels,
        input -> {
          Ready ready = setUp(input);
          return new Ready(ready.dispatcher(), false, ready.renamedQueues());
        });
  }

  /**
   * Returns a like policy under another name, whose dispatcher is changed before each run.
   *
   * @param change is given a dispatcher that has its nodes and settings, and no jobs
   */
  public SimulatedPolicy adjusted(String newName, Consumer<Dispatcher> change) {
    requireNonNull(change);
    return new SimulatedPolicy(
        newName,
        levels,
        input -> {
          Ready ready = setUp(input);
          change.accept(ready.dispatcher());
          return ready;
        });
  }

  /** What its result and column are called. Never blank. */
  public String name() {
    return name;
  }

  List<String> levels() {
    return levels;
  }

  Ready setUp(ReplayInput input) {
    return setUp.apply(input);
  }

  private static Dispatcher withNodes(Dispatcher dispatcher, ReplayInput input) {
    input.nodes().forEach(dispatcher::putNode);
    return dispatcher;
  }
}
