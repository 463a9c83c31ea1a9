package dev.berth.testkit;

import static dev.berth.testkit.SoakEvents.draw;
import static dev.berth.testkit.SoakEvents.pick;

import dev.berth.core.model.Node;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.queue.Queue;
import dev.berth.scoring.Scores;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Tuple;

/** The cluster, queues, budgets and settings of a soak, and the events that change them. */
final class SoakSettings {
  private static final String LEARNER = "profile that learns";
  private static final int KINDS = 6;
  private static final int CHOICES = 12;

  /** Cells name only some of the nodes, so it takes several draws to have most of them. */
  private static final int DRAWS_OF_CELLS = 6;

  private SoakSettings() {}

  /** Replaces every node and setting of a drained host. The result depends only on the dice. */
  static void drawAll(ConfiguredHost configured, Random random) {
    Host host = configured.host;
    List.copyOf(host.nodes.keySet()).forEach(host::removeNode);
    draw(DispatchGenerators.cells(), random, DRAWS_OF_CELLS).forEach(host::reconfigure);
    List.copyOf(host.nodes.values()).forEach(node -> host.putNode(equipped(node, random)));
    host.updateQueues(draw(trees(), random, 1).get(0));
    configured.removeBudgets();
    for (int kind = 0; kind < KINDS; kind++) {
      setting(configured, kind, random.nextInt(CHOICES)).applyTo(host);
    }
    if (SoakFeature.ORDERS.isOn()) {
      draw(OperatorEvents.orders(), random, 1).get(0).applyTo(host);
    }
    if (SoakFeature.HALF_LIFE.isOn()) {
      halfLife(configured, random).applyTo(host);
    }
    if (SoakFeature.FAIR_SHARE.isOn()) {
      fairShare(configured, random).applyTo(host);
    }
  }

  static Node equipped(Node node, Random random) {
    return SoakFeature.DEVICES.isOn() ? pick(List.of(Equipment.values()), random).fit(node) : node;
  }

  static Arbitrary<List<Queue>> trees() {
    Arbitrary<List<Queue>> trees = plainTrees();
    trees =
        SoakFeature.MODELS.isOn()
            ? Arbitraries.oneOf(trees, QueueGenerators.withModels(trees))
            : trees;
    return SoakFeature.USERS.isOn()
        ? Arbitraries.oneOf(trees, QueueGenerators.withUsers(trees))
        : trees;
  }

  /** Some trees let the cluster fill up, and some lack a queue that gangs are in. */
  private static Arbitrary<List<Queue>> plainTrees() {
    return Arbitraries.frequencyOf(
        Tuple.of(3, QueueGenerators.trees()),
        Tuple.of(4, QueueGenerators.trees().map(SoakSettings::withoutMaximums)),
        Tuple.of(1, QueueGenerators.trees().map(tree -> tree.subList(0, 1))),
        Tuple.of(1, QueueGenerators.trees().map(SoakSettings::withMinRuntime)),
        Tuple.of(1, QueueGenerators.treesWithMixedGuarantees()));
  }

  private static List<Queue> withMinRuntime(List<Queue> tree) {
    return List.of(tree.get(0).toBuilder().minRuntime(Duration.ofMinutes(2)).build(), tree.get(1));
  }

  private static List<Queue> withoutMaximums(List<Queue> tree) {
    List<Queue> unlimited = new ArrayList<>();
    for (Queue queue : tree) {
      Queue.Builder copy =
          Queue.builder(queue.name()).guaranteed(queue.guaranteed()).weight(queue.weight());
      withoutMaximums(queue.children()).forEach(copy::child);
      unlimited.add(copy.build());
    }
    return unlimited;
  }

  static HostEvent setting(ConfiguredHost host, Random random) {
    return setting(host, random.nextInt(KINDS), random.nextInt(CHOICES));
  }

  private static HostEvent setting(ConfiguredHost host, int kind, int choice) {
    return switch (kind) {
      case 0 -> HostEvent.always("new profile", choice, h -> setProfile(host, choice));
      case 1, 3 -> holdSetting(host, choice);
      case 4 ->
          HostEvent.always(
              "new minRuntime",
              choice,
              h -> host.setMinRuntime(Duration.ofSeconds(choice < 6 ? 0 : 10L * choice)));
      case 2 ->
          setting(
              host, "levels", choice, d -> d.setLevels(choice < 6 ? List.of() : List.of("rack")));
      default -> HostEvent.always("invalidate", "", h -> h.dispatcher().invalidate());
    };
  }

  private static HostEvent holdSetting(ConfiguredHost host, int choice) {
    Duration wait = Duration.ofSeconds(10L * (choice - 4));
    return switch (choice) {
      case 0 -> holds(host, "never", Dispatcher::setReserveNever);
      case 1, 2, 3 -> holds(host, "by default", Dispatcher::clearReserveAfter);
      default -> holds(host, "after a stated wait", d -> d.setReserveAfter(wait));
    };
  }

  private static HostEvent holds(ConfiguredHost host, String when, Consumer<Dispatcher> setting) {
    return HostEvent.always("holds " + when, "", h -> host.configure("reserveAfter", setting));
  }

  private static HostEvent setting(
      ConfiguredHost host, String name, int choice, Consumer<Dispatcher> setting) {
    return HostEvent.always("new " + name, choice, h -> host.configure(name, setting));
  }

  /** The two budgets overlap. There are often none, since some shortcuts are taken only then. */
  static HostEvent budget(ConfiguredHost host, Random random) {
    if (random.nextInt(5) < 2) {
      return HostEvent.always("budgets are removed", "", h -> host.removeBudgets());
    }
    int allowed = Math.max(0, random.nextInt(5) - 1);
    DisruptionBudget budget =
        random.nextInt(3) == 0
            ? DisruptionBudget.of("web", "default", Selector.of("app", "web"), allowed)
            : DisruptionBudget.of("gold", "default", Selector.of("tier", "gold"), allowed);
    boolean enforced = SoakFeature.ENFORCED_BUDGETS.isOn() && random.nextInt(3) == 0;
    List<String> exempt =
        host.host.pods.keySet().stream().filter(pod -> enforced && random.nextInt(4) == 0).toList();
    DisruptionBudget given = budget.withEnforced(enforced).withExempt(exempt);
    return HostEvent.always("new budget", given, h -> host.putBudget(given));
  }

  static HostEvent halfLife(ConfiguredHost host, Random random) {
    Optional<Duration> time =
        Optional.of(Duration.ofSeconds(pick(List.of(0, 60, 3600), random)))
            .filter(it -> !it.isZero());
    return HostEvent.always("new half-life", time, h -> host.setHalfLife(time));
  }

  static HostEvent fairShare(ConfiguredHost host, Random random) {
    boolean on = random.nextInt(4) == 0;
    return HostEvent.always("new reclaimFairShare", on, h -> host.setReclaimFairShare(on));
  }

  /** Every profile has a plugin that throws, and most check each shortcut against a full search. */
  private static void setProfile(ConfiguredHost host, int choice) {
    // Settings are applied by name, and only the one that learns has to be applied again.
    host.configure(choice % 3 == 1 ? "profile" : LEARNER, dispatcher -> {});
    host.configure(
        choice % 3 == 1 ? LEARNER : "profile",
        dispatcher -> {
          Profile base =
              choice % 3 == 1 ? Scores.defaultProfile() : Profile.empty().plus(Scores.bestFit(), 1);
          Profile faulty =
              choice % 4 == 3
                  ? base.plus(new FaultyPlugins.FaultyFilter())
                  : base.plus(new FaultyPlugins.FaultyScore(), 1);
          dispatcher.setProfile(
              choice % 2 == 0 || choice == 3
                  ? faulty.withSearchMode(SearchMode.SELF_CHECK)
                  : faulty);
        });
  }

  /** Has the default profile start afresh. */
  static void forgetWhatWasLearned(ConfiguredHost host) {
    host.reapply(LEARNER);
  }
}
