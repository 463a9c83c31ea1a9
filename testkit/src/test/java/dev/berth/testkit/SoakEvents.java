package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.scoring.Scores;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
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
 * then dealt at random; each deal of a gang or a node gets names, labels and sizes never seen
 * before.
 */
final class SoakEvents {
  private static final int MAX_WAITING = 3;
  private static final int MAX_SPARE_NODES = 2;
  private static final String SPARE = "spare";

  private static final String LEARNER = "profile that learns";

  /** Makes the next event of one kind for a host. */
  private interface Source {
    HostEvent next(Host host, Random random);
  }

  /** Each source, as many times as its weight. */
  private final List<Source> sources = new ArrayList<>();

  /** Draws about {@code size} events of each common kind. */
  SoakEvents(Random random, boolean reconfigures, int size) {
    List<Gang> gangs = draw(DispatchGenerators.gangs(), random, size);
    add(750, (host, dice) -> submission(gangs, host, dice));
    add(3500, deck(HostEvents.confirmations(), random, size));
    add(1200, deck(HostEvents.departures(), random, size));
    add(200, deck(HostEvents.refusals(), random, size));
    add(150, deck(HostEvents.failedStarts(), random, size));
    add(700, rareWhileIdle(deck(HostEvents.successes(), random, size)));
    add(500, rareWhileIdle(deck(HostEvents.podChanges(), random, size)));
    add(900, deck(HostEvents.repeatedReports(), random, size));
    add(600, deck(HostEvents.pauses(1, 2, 2, 5, 5, 15, 15, 61), random, size));
    add(10, deck(HostEvents.pauses(1000), random, 1));
    add(30, deck(HostEvents.nodeChanges(), random, size));
    add(6, (host, dice) -> HostEvent.always("everything heals", "", Host::heal));
    add(5, SoakEvents::spareNode);
    if (reconfigures) {
      add(15, (host, dice) -> setting(dice));
      add(5, deck(trees().map(SoakEvents::newQueues), random, 2 + size / 10));
      add(4, deck(HostEvents.reconfigurations(DispatchGenerators.cells()), random, 2 + size / 20));
    }
  }

  private void add(int weight, Source source) {
    sources.addAll(Collections.nCopies(weight, source));
  }

  private static Source deck(Arbitrary<HostEvent> events, Random random, int size) {
    List<HostEvent> drawn = draw(events, random, size);
    return (host, dice) -> pick(drawn, dice);
  }

  /** Pods end slowly until half the cards are in use, so that gangs must compete. */
  private static Source rareWhileIdle(Source source) {
    HostEvent nothing = new HostEvent("nothing", "", host -> false);
    return (host, dice) -> {
      long idle = 0;
      for (Node node : host.nodes.values()) {
        idle += (long) node.gpus().size() * Gpu.WHOLE;
      }
      for (HostedPod pod : host.pods.values()) {
        idle -= pod.isLive() ? 2 * pod.member.pod().requests().get(Resource.GPU) : 0;
      }
      return idle > 0 && dice.nextInt(6) > 0 ? nothing : source.next(host, dice);
    };
  }

  private static HostEvent newQueues(List<Queue> tree) {
    return HostEvent.always("new queues", tree, host -> host.updateQueues(tree));
  }

  static Host host(Random random) {
    Host host =
        Host.of(
            Dispatcher::builder,
            draw(DispatchGenerators.cells(), random, 1).get(0),
            draw(trees(), random, 1).get(0));
    host.configure(
        "reserveAfter", dispatcher -> dispatcher.setReserveAfter(Duration.ofSeconds(30)));
    setProfile(host, 0);
    return host;
  }

  /** Some trees let the cluster fill up, and some lack a queue that gangs are in. */
  private static Arbitrary<List<Queue>> trees() {
    return Arbitraries.frequencyOf(
        Tuple.of(3, QueueGenerators.trees()),
        Tuple.of(4, QueueGenerators.trees().map(SoakEvents::withoutMaximums)),
        Tuple.of(1, QueueGenerators.trees().map(tree -> tree.subList(0, 1))),
        Tuple.of(1, QueueGenerators.treesWithMixedGuarantees()));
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
  HostEvent next(Host host, Random random) {
    return pick(sources, random).next(host, random);
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Where too many wait, one of them makes way instead. */
  private static HostEvent submission(List<Gang> gangs, Host host, Random random) {
    List<String> waiting = waitingGangs(host);
    if (waiting.size() > MAX_WAITING) {
      String name = pick(waiting, random);
      return HostEvent.always("waiting gang gives up", name, h -> h.withdraw(name));
    }
    Gang gang = novel(pick(gangs, random), host.newName(""), random);
    return HostEvent.always("submit", gang, h -> h.submit(gang));
  }

  private static List<String> waitingGangs(Host host) {
    return host.gangs.values().stream()
        .filter(gang -> gang.pods().stream().anyMatch(pod -> pod.node.isEmpty()))
        .map(gang -> gang.terms.name())
        .toList();
  }

  private static Gang novel(Gang gang, String serial, Random random) {
    // Small gangs without a tenant keep the queues busy.
    Gang.Builder copy = random.nextBoolean() ? gang.toBuilder() : plain(gang, random);
    Gang queued = copy.queue(pick(QueueGenerators.LEAVES, random)).build();
    UnaryOperator<Pod.Builder> twist = twist(serial, random);
    return queued.withMembers(
        queued.members().stream()
            .map(m -> m.withPod(twist.apply(m.pod().toBuilder().label("job", serial)).build()))
            .toList());
  }

  private static Gang.Builder plain(Gang like, Random random) {
    Pod pod = Pod.builder("pod").cpu("2").gpus(1 + random.nextInt(2)).build();
    Gang.Builder gang =
        Gang.builder("gang").members(like.members().size(), pod).priority(random.nextInt(1000) - 2);
    like.minMember().ifPresent(gang::minMember);
    if (random.nextBoolean()) {
      gang.runtime(Duration.ofSeconds(1 + random.nextInt(random.nextBoolean() ? 60 : 10_000_000)));
    }
    return random.nextInt(6) == 0 ? gang.within("rack") : gang;
  }

  private static UnaryOperator<Pod.Builder> twist(String serial, Random random) {
    int number = 1 + random.nextInt(1_000_000);
    Selector own = Selector.of("job", serial);
    return switch (random.nextInt(48)) {
      case 0 -> pod -> pod.podAffinity(PodAffinity.awayFrom(own, Node.HOSTNAME));
      case 1 ->
          pod -> pod.podAffinity(PodAffinity.awayFrom(Selector.of("app", "web"), Node.HOSTNAME));
      case 2 -> pod -> pod.spread(Spread.of(own, Node.HOSTNAME, 1).withRequired(number % 2 == 0));
      case 3 -> pod -> pod.request("example.com/r" + serial, "1");
      case 4 -> pod -> pod.namespace("n" + serial).label("key" + serial, "x");
      case 5, 6 -> pod -> pod.label(FaultyPlugins.LABEL, FaultyPlugins.STEPS.get(number % 3));
      case 7, 8, 9, 10 -> pod -> pod.label("app", "web");
      case 11, 12 -> pod -> pod.gpus(0).gpuClaim(GpuClaim.share(1 + number % 999));
      case 13, 14, 15, 16, 17, 18 -> pod -> pod.request(Resource.MEMORY, number);
      default -> pod -> pod;
    };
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
    return HostEvent.always("node joins", name, h -> h.putNode(node));
  }

  private static HostEvent setting(Random random) {
    int choice = random.nextInt(12);
    return switch (random.nextInt(5)) {
      case 0 -> HostEvent.always("new profile", choice, host -> setProfile(host, choice));
      case 1 ->
          setting(
              "reserveAfter",
              choice,
              choice < 4
                  ? Dispatcher::clearReserveAfter
                  : d -> d.setReserveAfter(Duration.ofSeconds(10L * (choice - 4))));
      case 2 ->
          setting("levels", choice, d -> d.setLevels(choice < 6 ? List.of() : List.of("rack")));
      case 3 -> HostEvent.always("invalidate", "", host -> host.dispatcher().invalidate());
      default -> HostEvent.always("new budget", choice, host -> setBudget(host, choice - 8));
    };
  }

  private static HostEvent setting(String name, int choice, Consumer<Dispatcher> setting) {
    return HostEvent.always("new " + name, choice, host -> host.configure(name, setting));
  }

  /** A negative allowance removes the budget. */
  private static void setBudget(Host host, int allowed) {
    host.configure(
        "budget",
        allowed < 0
            ? d -> d.removeBudget("web")
            : d ->
                d.putBudget(
                    DisruptionBudget.of("web", "default", Selector.of("app", "web"), allowed)));
  }

  /** Every profile has a plugin that throws. A filter turns off the grouping of waiting gangs. */
  private static void setProfile(Host host, int choice) {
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
              choice == 0 ? faulty.withSearchMode(SearchMode.SELF_CHECK) : faulty);
        });
  }

  /** Has the default profile start afresh, and refills the budget that evictions have used up. */
  static void forgetWhatWasLearned(Host host) {
    host.reapply("budget");
    host.reapply(LEARNER);
  }
}
