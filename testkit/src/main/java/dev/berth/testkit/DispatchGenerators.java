package dev.berth.testkit;

import static dev.berth.testkit.Generators.onceIn;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Builders;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/**
 * jqwik generators for a {@link Dispatcher} and its {@link Host}. They draw on three tenants and a
 * few small chains, so that quotas fill and gangs meet, and shrink towards one rack and lone, plain
 * pods. Later releases may generate more kinds of values.
 */
public final class DispatchGenerators {
  static final List<String> EXCLUSIVE_LEVELS = List.of("node", "node", "RACK");

  private DispatchGenerators() {}

  /** Returns feasible cells of one or two chains, with pins, SKUs and quotas at every level. */
  public static Arbitrary<CellConfig> cells() {
    Arbitrary<String> paths =
        Arbitraries.frequencyOf(
            Tuple.of(7, Arbitraries.of(QuotaRequest.PATHS)),
            Tuple.of(1, Arbitraries.of(QuotaRequest.PINS)));
    Arbitrary<QuotaRequest> requests =
        Combinators.combine(Arbitraries.of(QuotaRequest.TENANTS), paths, Arbitraries.of(1, 2))
            .as(QuotaRequest::new);
    return Combinators.combine(
            Arbitraries.of(1, 2, 3),
            Arbitraries.of(0, 1, 2),
            Arbitraries.of(false, true),
            requests.list().ofMaxSize(16).withSizeDistribution(RandomDistribution.uniform()))
        .as(QuotaRequest::grant)
        .withoutEdgeCases();
  }

  /**
   * Returns gangs named {@code gang} for those {@link #cells}: guaranteed, opportunistic or without
   * a tenant, rigid or elastic, some in segments, some movable. A few name a pin or a type that
   * their tenant lacks.
   */
  public static Arbitrary<Gang> gangs() {
    return Builders.withBuilder(() -> Gang.builder("gang"))
        .use(members())
        .in((gang, member) -> gang.member(member.withRole("head")))
        .use(Combinators.combine(Arbitraries.of(0, 0, 1, 2, 3), workers()).as(Tuple::of))
        .in((gang, workers) -> gang.members(workers.get1(), workers.get2()))
        .use(Arbitraries.of("a", "b", "c", ""))
        .in((gang, tenant) -> tenant.isEmpty() ? gang : gang.tenant(tenant))
        .use(Arbitraries.of(0, 1, 2, Gang.OPPORTUNISTIC))
        .in(Gang.Builder::priority)
        .use(sometimes(3, List.of(1, 2)))
        .in((gang, minimum) -> minimum.map(gang::minMember).orElse(gang))
        .use(sometimes(8, List.of("head")))
        .in((gang, role) -> role.map(r -> gang.roleMinimum(r, 1)).orElse(gang))
        .use(sometimes(8, QuotaRequest.PINS))
        .in((gang, pin) -> pin.map(gang::pinnedCell).orElse(gang))
        .use(sometimes(8, List.of("A100", "V100")))
        .in((gang, type) -> type.map(gang::cardType).orElse(gang))
        .use(sometimes(8, List.of("RACK", "node", "SOCKET")))
        .in((gang, level) -> level.map(gang::within).orElse(gang))
        .use(sometimes(12, List.of("RACK", "node")))
        .in((gang, level) -> level.map(gang::near).orElse(gang))
        .use(sometimes(12, List.of(List.of("n0", "n1"), List.of("n1", "n2", "box0"))))
        .in((gang, nodes) -> nodes.map(gang::allowedNodes).orElse(gang))
        .use(sometimes(3, List.of(45, 600)))
        .in((gang, time) -> time.map(s -> gang.runtime(Duration.ofSeconds(s))).orElse(gang))
        .use(onceIn(4))
        .in(Gang.Builder::lazyPreemption)
        .use(onceIn(8))
        .in(Gang.Builder::anyChain)
        .use(onceIn(12))
        .in((gang, neverPreempts) -> gang.preempts(!neverPreempts))
        .use(onceIn(3))
        .in(Gang.Builder::movable)
        .build(Gang.Builder::build)
        .withoutEdgeCases();
  }

  /** Returns histories of up to 80 events, with {@link #gangs}. */
  public static Arbitrary<List<HostEvent>> events() {
    return events(gangs());
  }

  /**
   * Returns histories in which these gangs are submitted, starts and evictions succeed or fail,
   * pods end, moved pods are replaced early or late, nodes and cards fail and heal, daemons come
   * and go, time passes, the cells change and the dispatcher restarts.
   */
  public static Arbitrary<List<HostEvent>> events(Arbitrary<Gang> gangs) {
    return HostEvents.any(gangs, cells())
        .withoutEdgeCases()
        .list()
        .ofMaxSize(80)
        .withSizeDistribution(RandomDistribution.uniform())
        .withoutEdgeCases();
  }

  /**
   * Like {@link #events()}. Besides, gangs claim devices, have users or are exclusive, nodes get
   * devices and maintenance windows, evictions are called off, and the order of jobs changes.
   */
  public static Arbitrary<List<HostEvent>> eventsWithEveryFeature() {
    Arbitrary<Gang> gangs =
        Combinators.combine(
                gangs(),
                DeviceGenerators.claims().optional(0.4),
                Arbitraries.of(QueueGenerators.USERS),
                sometimes(8, EXCLUSIVE_LEVELS))
            .as(
                (gang, claims, user, level) -> {
                  Gang.Builder terms = gang.toBuilder().user(user);
                  level.ifPresent(terms::exclusive);
                  return withPods(terms.build(), claims.orElse(UnaryOperator.identity()));
                });
    return Arbitraries.frequencyOf(
            Tuple.of(40, HostEvents.any(gangs, cells())),
            Tuple.of(6, OperatorEvents.deviceChanges()),
            Tuple.of(3, OperatorEvents.maintenance()),
            Tuple.of(1, OperatorEvents.orders()),
            Tuple.of(1, HostEvents.calledOffEvictions()))
        .withoutEdgeCases()
        .list()
        .ofMaxSize(80)
        .withSizeDistribution(RandomDistribution.uniform())
        .withoutEdgeCases();
  }

  static Gang withPods(Gang gang, UnaryOperator<Pod.Builder> change) {
    return gang.withMembers(
        gang.members().stream()
            .map(member -> member.withPod(change.apply(member.pod().toBuilder()).build()))
            .toList());
  }

  private static Arbitrary<Member> workers() {
    List<Segment> segments =
        List.of(Segment.within(2, "RACK"), Segment.within(2, "node"), Segment.near(2, "node"));
    return Combinators.combine(members(), sometimes(4, segments))
        .as((member, segment) -> segment.map(member::withSegments).orElse(member));
  }

  private static Arbitrary<Member> members() {
    Arbitrary<List<GpuClaim>> claims =
        Arbitraries.frequencyOf(
            Tuple.of(10, Arbitraries.of(1, 2, 4, 8, 3).map(n -> List.of(GpuClaim.whole(n)))),
            Tuple.of(1, Arbitraries.just(List.of(GpuClaim.share(500)))),
            Tuple.of(
                1,
                Arbitraries.of(
                    List.<GpuClaim>of(), List.of(GpuClaim.whole(1), GpuClaim.share(300)))));
    Arbitrary<Integer> cpusPerCard =
        Arbitraries.frequency(Tuple.of(3, 0), Tuple.of(3, 4), Tuple.of(5, 8), Tuple.of(1, 14));
    return Combinators.combine(claims, cpusPerCard, onceIn(10))
        .as((asked, cpus, protect) -> Member.of(pod(asked, cpus)).withEvictable(!protect));
  }

  private static Pod pod(List<GpuClaim> claims, int cpusPerCard) {
    Pod.Builder pod = Pod.builder("pod");
    claims.forEach(pod::gpuClaim);
    long thousandths = claims.isEmpty() ? Gpu.WHOLE : pod.build().requests().get(Resource.GPU);
    return pod.request(Resource.CPU, cpusPerCard * thousandths).build();
  }

  static <T> Arbitrary<Optional<T>> sometimes(int times, List<T> values) {
    return Arbitraries.of(values).optional(1.0 / times);
  }

  /** Returns the same terms and members under another name, the pods numbered after it. */
  static Gang renamed(Gang gang, String name) {
    Gang.Builder copy =
        Gang.builder(name)
            .priority(gang.priority())
            .queue(gang.queue())
            .user(gang.user())
            .anyChain(gang.anyChain())
            .movable(gang.movable())
            .preempts(gang.preempts())
            .lazyPreemption(gang.lazyPreemption());
    for (int i = 0; i < gang.members().size(); i++) {
      Member member = gang.members().get(i);
      Member named = member.withPod(member.pod().withName(name + "-" + i));
      // With a stated rank, an oracle can tell which segment it is in.
      boolean ranked =
          member.rank().isEmpty() && member.segments().contains(Segment.within(2, "node"));
      copy.member(ranked ? named.withRank(Math.max(0, i - 1)) : named);
    }
    gang.minMember().ifPresent(copy::minMember);
    gang.roleMinimums().forEach(copy::roleMinimum);
    gang.tenant().ifPresent(copy::tenant);
    gang.pinnedCell().ifPresent(copy::pinnedCell);
    gang.cardType().ifPresent(copy::cardType);
    gang.within().ifPresent(copy::within);
    gang.near().ifPresent(copy::near);
    gang.exclusive().ifPresent(copy::exclusive);
    gang.runtime().ifPresent(copy::runtime);
    return (gang.allowedNodes().isEmpty() ? copy : copy.allowedNodes(gang.allowedNodes())).build();
  }
}
