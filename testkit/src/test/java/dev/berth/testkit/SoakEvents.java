package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.scoring.Scores;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.testkit.internal.oracle.Placements;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.RandomGenerator;
import net.jqwik.api.Tuple;

/**
 * The events of one stretch of a soak. They are drawn once from the generators, which is slow, and
 * then dealt at random; each deal of a node gets a name, labels and a model never seen before.
 */
final class SoakEvents {
  private static final int MAX_SPARE_NODES = 2;
  private static final String SPARE = "spare";

  static final HostEvent NOTHING = new HostEvent("nothing", "", host -> false);

  private static final String LEARNER = "profile that learns";

  /** Makes the next event of one kind for a host. */
  private interface Source {
    HostEvent next(Host host, Random random);
  }

  /** Makes the next change of one kind to a host's settings. */
  private interface SettingSource {
    HostEvent next(ConfiguredHost host, Random random);
  }

  /** Each source, as many times as its weight. */
  private final List<SettingSource> sources = new ArrayList<>();

  /** Draws about {@code size} events of each common kind. */
  SoakEvents(Random random, boolean reconfigures, int size) {
    List<Gang> gangs = draw(DispatchGenerators.gangs(), random, size);
    List<UnaryOperator<Pod.Builder>> claims = draw(DeviceGenerators.claims(), random, size);
    add(750, (host, dice) -> SoakGangs.submission(gangs, claims, host, dice));
    add(100, SoakGangs::rival);
    add(100, SoakGangs::rivalOfAPod);
    add(100, SoakGangs::shortPeer);
    add(900, SoakGangs::backfill);
    add(150, SoakGangs::twin);
    addSetting(20, SoakEvents::budget);
    add(3500, deck(HostEvents.confirmations(), random, size));
    add(1200, deck(HostEvents.departures(), random, size));
    add(200, deck(HostEvents.refusals(), random, size));
    add(600, deck(HostEvents.replacements(), random, size));
    add(150, deck(HostEvents.failedStarts(), random, size));
    add(700, rareWhileIdle(deck(HostEvents.successes(), random, size)));
    add(500, rareWhileIdle(deck(HostEvents.podChanges(), random, size)));
    add(900, deck(HostEvents.repeatedReports(), random, size));
    add(600, deck(HostEvents.pauses(1, 2, 2, 5, 5, 15, 15, 61), random, size));
    // Long enough for a repair to time out, a hold to use up its turn, and a gang to starve by
    // default.
    add(25, deck(HostEvents.pauses(601, 601, 1000, 4000, 4000, 50_000), random, 60));
    add(60, SoakEvents::checkpoint);
    add(50, SoakEvents::replacement);
    add(30, deck(HostEvents.nodeChanges(), random, size));
    add(6, (host, dice) -> HostEvent.always("everything heals", "", Host::heal));
    add(5, SoakEvents::spareNode);
    addIf(SoakFeature.DEVICES, 12, deck(OperatorEvents.deviceChanges(), random, 100));
    addIf(SoakFeature.MAINTENANCE, 20, deck(OperatorEvents.maintenance(), random, 100));
    addIf(SoakFeature.CALLED_OFF, 150, deck(HostEvents.calledOffEvictions(), random, size));
    if (reconfigures) {
      addIf(SoakFeature.ORDERS, 8, deck(OperatorEvents.orders(), random, 30));
      addSetting(SoakFeature.HALF_LIFE.isOn() ? 4 : 0, SoakEvents::halfLife);
      addSetting(20, SoakEvents::setting);
      add(5, deck(trees().map(SoakEvents::newQueues), random, 2 + size / 10));
      add(4, deck(HostEvents.reconfigurations(DispatchGenerators.cells()), random, 2 + size / 20));
    }
  }

  private void add(int weight, Source source) {
    addSetting(weight, (configured, dice) -> source.next(configured.host, dice));
  }

  private void addIf(SoakFeature feature, int weight, Source source) {
    add(feature.isOn() ? weight : 0, source);
  }

  private void addSetting(int weight, SettingSource source) {
    sources.addAll(Collections.nCopies(weight, source));
  }

  private static Source deck(Arbitrary<HostEvent> events, Random random, int size) {
    List<HostEvent> drawn = draw(events, random, size);
    return (host, dice) -> pick(drawn, dice);
  }

  /** Pods end slowly until half the cards are in use, so that gangs must compete. */
  private static Source rareWhileIdle(Source source) {
    return (host, dice) -> {
      long idle = 0;
      for (Node node : host.nodes.values()) {
        idle += (long) node.gpus().size() * Gpu.WHOLE;
      }
      for (HostedPod pod : host.pods.values()) {
        idle -= pod.isLive() ? 2 * pod.member.pod().requests().get(Resource.GPU) : 0;
      }
      return idle > 0 && dice.nextInt(6) > 0 ? NOTHING : source.next(host, dice);
    };
  }

  private static HostEvent checkpoint(Host host, Random random) {
    if (host.gangs.isEmpty()) {
      return NOTHING;
    }
    String gang = pick(List.copyOf(host.gangs.keySet()), random);
    return HostEvent.always("checkpoint", gang, h -> h.dispatcher().checkpointed(gang, h.now()));
  }

  /** What a controller does for a gang that has lost a member. */
  private static HostEvent replacement(Host host, Random random) {
    ClusterView cluster = host.dispatcher().snapshot();
    List<HostedPod> survivors =
        host.pods.values().stream()
            .filter(HostedPod::isLive)
            .filter(
                pod ->
                    pod.gang.lostAMember || !Placements.keptFor(pod.gang.terms, cluster).isEmpty())
            .toList();
    if (survivors.isEmpty()) {
      return NOTHING;
    }
    HostedPod survivor = pick(survivors, random);
    return HostEvent.always("member is replaced", survivor.name(), h -> h.addTwinOf(survivor));
  }

  private static HostEvent newQueues(List<Queue> tree) {
    return HostEvent.always("new queues", tree, host -> host.updateQueues(tree));
  }

  static ConfiguredHost host(Random random) {
    ConfiguredHost host =
        new ConfiguredHost(
            Host.of(
                Dispatcher::builder,
                draw(DispatchGenerators.cells(), random, 1).get(0),
                draw(trees(), random, 1).get(0)));
    host.configure(
        "reserveAfter", dispatcher -> dispatcher.setReserveAfter(Duration.ofSeconds(30)));
    setProfile(host, 0);
    for (Node node : List.copyOf(host.host.nodes.values())) {
      host.host.putNode(equipped(node, random));
    }
    return host;
  }

  private static Node equipped(Node node, Random random) {
    return SoakFeature.DEVICES.isOn() ? pick(List.of(Equipment.values()), random).fit(node) : node;
  }

  private static Arbitrary<List<Queue>> trees() {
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
        Tuple.of(4, QueueGenerators.trees().map(SoakEvents::withoutMaximums)),
        Tuple.of(1, QueueGenerators.trees().map(tree -> tree.subList(0, 1))),
        Tuple.of(1, QueueGenerators.trees().map(SoakEvents::withMinRuntime)),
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

  private static <T> List<T> draw(Arbitrary<T> values, Random random, int count) {
    RandomGenerator<T> generator = values.generator(1000);
    return Stream.generate(() -> generator.next(random).value())
        .limit(count)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /**
   * Returns the next event for a host. Equal hosts and equal states of {@code random} get equal
   * ones.
   */
  HostEvent next(ConfiguredHost host, Random random) {
    return pick(sources, random).next(host, random);
  }

  static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Nodes outside the cells come and go. */
  private static HostEvent spareNode(Host host, Random random) {
    List<String> spares =
        host.nodes.keySet().stream().filter(name -> name.startsWith(SPARE)).toList();
    if (spares.size() >= MAX_SPARE_NODES) {
      return HostEvent.always("node leaves", spares.get(0), h -> h.removeNode(spares.get(0)));
    }
    String name = host.newName(SPARE);
    Node node =
        Node.builder(name)
            .cpu("66")
            .gpus(4 << random.nextInt(2), "model-" + name)
            .allocatable("example.com/" + name, "1")
            .unlimited(true)
            .label("rack", random.nextBoolean() ? "r" : name)
            .label(name, "x")
            .build();
    Node fitted = equipped(node, random);
    return HostEvent.always("node joins", name, h -> h.putNode(fitted));
  }

  private static HostEvent setting(ConfiguredHost host, Random random) {
    int choice = random.nextInt(12);
    return switch (random.nextInt(6)) {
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
  private static HostEvent budget(ConfiguredHost host, Random random) {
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

  private static HostEvent halfLife(ConfiguredHost host, Random random) {
    Optional<Duration> time =
        Optional.of(Duration.ofSeconds(pick(List.of(0, 60, 3600), random)))
            .filter(it -> !it.isZero());
    return HostEvent.always("new half-life", time, h -> host.setHalfLife(time));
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
