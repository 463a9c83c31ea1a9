package dev.berth.testkit;

import static dev.berth.testkit.SoakEvents.pick;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.testkit.internal.host.HostedPod;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;

/** The submissions of a soak. Each gang but a twin gets labels and sizes never seen before. */
final class SoakGangs {
  private static final int MAX_WAITING = 3;
  private static final List<String> TIERS = List.of("gold", "gold", "plain");
  private static final List<Integer> LONGEST_SECONDS = List.of(60, 3000, 10_000_000);

  private SoakGangs() {}

  /** Where too many wait, one of them makes way instead, though seldom one that holds room. */
  static HostEvent submission(
      List<Gang> gangs, List<UnaryOperator<Pod.Builder>> claims, Host host, Random random) {
    List<String> waiting = waitingGangs(host);
    if (waiting.size() > MAX_WAITING) {
      String name = pick(waiting, random);
      return holdsRoom(host, name) && random.nextInt(4) > 0
          ? SoakEvents.NOTHING
          : HostEvent.always("waiting gang gives up", name, h -> h.withdraw(name));
    }
    Gang like = pick(gangs, random);
    // Small gangs without a tenant keep the queues busy.
    Gang.Builder terms = random.nextBoolean() ? like.toBuilder() : plain(like, random);
    terms.queue(pick(QueueGenerators.LEAVES, random));
    // Backfill needs a run time from every gang in the reserving gang's way.
    if (random.nextInt(3) > 0) {
      terms.runtime(Duration.ofSeconds(1 + random.nextInt(pick(LONGEST_SECONDS, random))));
    }
    if (SoakFeature.EXCLUSIVE.isOn() && random.nextInt(20) == 0) {
      terms.exclusive(pick(DispatchGenerators.EXCLUSIVE_LEVELS, random));
    }
    Gang novel = novel(terms, host.newName(""), random);
    Gang claiming =
        SoakFeature.DEVICES.isOn() && random.nextInt(3) == 0
            ? DispatchGenerators.withPods(novel, pick(claims, random))
            : novel;
    Gang gang =
        SoakFeature.SHARERS.isOn() && random.nextInt(10) == 0
            ? withASharer(claiming, host, random)
            : claiming;
    return HostEvent.always("submit", gang, h -> h.submit(gang));
  }

  /** Its last member shares with its first, which the host is about to name, or with any pod. */
  private static Gang withASharer(Gang gang, Host host, Random random) {
    List<Member> members = new ArrayList<>(gang.members());
    int last = members.size() - 1;
    String sharer =
        host.pods.isEmpty() || (last > 0 && random.nextInt(3) == 0)
            ? "g" + (host.lastName + 1) + "-0"
            : pick(List.copyOf(host.pods.keySet()), random);
    members.set(last, members.get(last).withSharers(Map.of(sharer, "a claim")));
    return gang.withMembers(members);
  }

  /** A gang that wants all of a busy node, and either evicts for it or waits and holds it. */
  static HostEvent rival(Host host, Random random) {
    List<HostedPod> running = host.pods.values().stream().filter(HostedPod::isLive).toList();
    if (running.isEmpty() || waitingGangs(host).size() > 2 * MAX_WAITING) {
      return SoakEvents.NOTHING;
    }
    HostedPod target = pick(running, random);
    Gang like = target.gang.terms;
    Pod pod = Pod.builder("pod").gpus(host.nodes.get(target.node).gpus().size()).build();
    Gang.Builder terms =
        Gang.builder("gang")
            .member(pod)
            .allowedNodes(List.of(target.node))
            .queue(like.queue())
            .priority(like.priority() + 1)
            .preempts(random.nextBoolean());
    if (like.tenant().isPresent() || random.nextInt(4) == 0) {
      terms.tenant(like.tenant().orElse(pick(QuotaRequest.TENANTS, random)));
    }
    Gang gang = novel(terms, host.newName(""), random);
    return HostEvent.always("submit a rival for a node", gang, h -> h.submit(gang));
  }

  /** A pod of an elastic gang's priority that wants its node, in its queue or another. */
  static HostEvent rivalOfAPod(Host host, Random random) {
    List<HostedPod> running =
        host.pods.values().stream()
            .filter(pod -> pod.isLive() && pod.gang.terms.minMember().isPresent())
            .toList();
    if (running.isEmpty() || waitingGangs(host).size() > 2 * MAX_WAITING) {
      return SoakEvents.NOTHING;
    }
    Gang.Builder terms = peerOf(pick(running, random), host);
    if (random.nextBoolean()) {
      terms.queue(pick(QueueGenerators.LEAVES, random));
    }
    Gang gang = novel(terms, host.newName(""), random);
    return HostEvent.always("submit a rival of an elastic gang", gang, h -> h.submit(gang));
  }

  /** Under an order that evicts: a short job that wants the room of its own queue and priority. */
  static HostEvent shortPeer(Host host, Random random) {
    List<HostedPod> running = host.pods.values().stream().filter(HostedPod::isLive).toList();
    if (!host.order().preempts()
        || running.isEmpty()
        || waitingGangs(host).size() > 2 * MAX_WAITING) {
      return SoakEvents.NOTHING;
    }
    HostedPod target = pick(running, random);
    Gang gang =
        novel(
            peerOf(target, host).runtime(Duration.ofSeconds(1 + random.nextInt(100))),
            host.newName(""),
            random);
    return HostEvent.always("submit a short peer", gang, h -> h.submit(gang));
  }

  /** It wants one card more than a pod's node has idle. */
  private static Gang.Builder peerOf(HostedPod target, Host host) {
    Gang like = target.gang.terms;
    int idle = host.dispatcher().snapshot().node(target.node).orElseThrow().idleGpus().size();
    Gang.Builder terms =
        Gang.builder("gang")
            .member(Pod.builder("pod").cpu("1").gpus(idle + 1).build())
            .allowedNodes(List.of(target.node))
            .queue(like.queue())
            .priority(like.priority());
    like.tenant().ifPresent(terms::tenant);
    return terms;
  }

  /** A copy of a waiting gang, often of one not yet tried, so that they are tried as one. */
  static HostEvent twin(Host host, Random random) {
    List<String> waiting = waitingGangs(host);
    if (waiting.isEmpty() || waiting.size() > 2 * MAX_WAITING) {
      return SoakEvents.NOTHING;
    }
    String name = random.nextBoolean() ? waiting.get(waiting.size() - 1) : pick(waiting, random);
    Gang gang = host.hosted(name).current();
    return HostEvent.always("submit a twin", name, h -> h.submit(gang));
  }

  /**
   * A small gang for a held node, whose run time ends before the reserving gang expects to start.
   */
  static HostEvent backfill(Host host, Random random) {
    List<String> waiting = waitingGangs(host);
    List<String> holders = waiting.stream().filter(gang -> holdsRoom(host, gang)).toList();
    if (holders.isEmpty() || waiting.size() > 2 * MAX_WAITING) {
      return SoakEvents.NOTHING;
    }
    GangStatus holder = host.dispatcher().status(pick(holders, random)).orElseThrow();
    long gap = Duration.between(host.now(), holder.expectedStart().orElse(host.now())).toSeconds();
    if (gap <= 0) {
      return SoakEvents.NOTHING;
    }
    long longest = Math.min(gap, pick(LONGEST_SECONDS, random));
    Gang.Builder terms =
        Gang.builder("gang")
            .members(1 + random.nextInt(2), Pod.builder("pod").cpu("1").gpus(1).build())
            .minMember(1)
            .queue(pick(QueueGenerators.LEAVES, random))
            .runtime(Duration.ofSeconds(1 + random.nextLong(longest)));
    if (random.nextInt(4) > 0) {
      terms.allowedNodes(List.of(pick(holder.placements(), random).node()));
    }
    Gang gang = novel(terms, host.newName(""), random);
    return HostEvent.always("submit a gang to backfill", gang, h -> h.submit(gang));
  }

  private static boolean holdsRoom(Host host, String gang) {
    return host.hosted(gang).pods().stream()
        .anyMatch(pod -> pod.node.isEmpty() && host.dispatcher().placement(pod.name()).isPresent());
  }

  private static List<String> waitingGangs(Host host) {
    return host.gangs.values().stream()
        .filter(gang -> gang.pods().stream().anyMatch(pod -> pod.node.isEmpty()))
        .map(gang -> gang.terms.name())
        .toList();
  }

  private static Gang novel(Gang.Builder terms, String serial, Random random) {
    if (SoakFeature.USERS.isOn()) {
      terms.user(random.nextInt(20) == 0 ? "user" + serial : pick(QueueGenerators.USERS, random));
    }
    String tier = pick(TIERS, random);
    UnaryOperator<Pod.Builder> twist = twist(serial, random);
    return DispatchGenerators.withPods(
        terms.build(), pod -> twist.apply(pod.label("job", serial).label("tier", tier)));
  }

  private static Gang.Builder plain(Gang like, Random random) {
    Pod pod = Pod.builder("pod").cpu("2").gpus(1 + random.nextInt(2)).build();
    Gang.Builder gang =
        Gang.builder("gang").members(like.members().size(), pod).priority(random.nextInt(1000) - 2);
    like.minMember().ifPresent(gang::minMember);
    gang.movable(random.nextBoolean());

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
      case 19, 20 ->
          pod ->
              pod.gpus(0).gpuClaim(GpuClaim.whole(2).withModels(number % 3 == 0 ? "V100" : "A100"));
      default -> pod -> pod;
    };
  }
}
