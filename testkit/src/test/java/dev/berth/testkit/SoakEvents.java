package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.testkit.internal.oracle.Placements;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.RandomGenerator;

/**
 * The events of one stretch of a soak. They are drawn once from the generators, which is slow, and
 * then dealt at random; each deal of a node gets a name, labels and a model never seen before.
 */
final class SoakEvents {
  private static final int MAX_SPARE_NODES = 2;
  private static final String SPARE = "spare";

  static final HostEvent NOTHING = new HostEvent("nothing", "", host -> false);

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
    addSetting(20, SoakSettings::budget);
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
    addIf(SoakFeature.SHARERS, 10, SoakEvents::sharers);
    if (reconfigures) {
      addIf(SoakFeature.ORDERS, 8, deck(OperatorEvents.orders(), random, 30));
      addSetting(SoakFeature.HALF_LIFE.isOn() ? 4 : 0, SoakSettings::halfLife);
      addSetting(SoakFeature.FAIR_SHARE.isOn() ? 4 : 0, SoakSettings::fairShare);
      addSetting(20, SoakSettings::setting);
      add(5, deck(SoakSettings.trees().map(SoakEvents::newQueues), random, 2 + size / 10));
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

  /** A running pod gets other sharers, or none. They are mostly on its node, in whatever gang. */
  private static HostEvent sharers(Host host, Random random) {
    List<HostedPod> live = host.pods.values().stream().filter(HostedPod::isLive).toList();
    if (live.isEmpty()) {
      return NOTHING;
    }
    HostedPod pod = pick(live, random);
    List<HostedPod> near = live.stream().filter(other -> other.node.equals(pod.node)).toList();
    Map<String, String> sharers = new TreeMap<>();
    for (int i = random.nextInt(3); i > 0; i--) {
      sharers.put(pick(random.nextInt(8) == 0 ? live : near, random).name(), "a claim");
    }
    sharers.remove(pod.name());
    return HostEvent.always(
        "pod gets other sharers",
        pod.name() + " " + sharers.keySet(),
        h -> h.change(pod, pod.member.withSharers(sharers)));
  }

  private static HostEvent newQueues(List<Queue> tree) {
    return HostEvent.always("new queues", tree, host -> host.updateQueues(tree));
  }

  static <T> List<T> draw(Arbitrary<T> values, Random random, int count) {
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
    Node fitted = SoakSettings.equipped(node, random);
    return HostEvent.always("node joins", name, h -> h.putNode(fitted));
  }
}
