package dev.berth.gang;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import dev.berth.core.Scheduler;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Gang;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** The device allocator against brute force. */
class DevicePropertiesTest {
  /**
   * NVIDIA's table for an 80 GB card: each profile's size in memory slices, and then its starts.
   */
  private static final Map<String, List<Integer>> PROFILES =
      ImmutableMap.of(
          "7g.80gb", List.of(8, 0),
          "4g.40gb", List.of(4, 0),
          "3g.40gb", List.of(4, 0, 4),
          "2g.20gb", List.of(2, 0, 2, 4),
          "1g.20gb", List.of(2, 0, 2, 4, 6),
          "1g.10gb", List.of(1, 0, 1, 2, 3, 4, 5, 6));

  private static final List<String> NAMES = List.copyOf(PROFILES.keySet());

  private static Node randomNode(Random random) {
    Node.Builder node =
        Node.builder("n").counter("x", 2 + random.nextInt(4)).counter("y", 2 + random.nextInt(4));
    boolean counted = random.nextBoolean();
    for (int i = 4 + random.nextInt(6); i > 0; i--) {
      Device device = Device.of("d" + i).withAttribute("type", "t" + random.nextInt(2));
      device =
          random.nextInt(8) == 0 ? device : device.withAttribute("root", "r" + random.nextInt(3));
      device =
          counted && random.nextBoolean()
              ? device.consuming(random.nextBoolean() ? "x" : "y", 1 + random.nextInt(2))
              : device;
      node.device(device.withCapacity("size", random.nextInt(4)));
    }
    return node.build();
  }

  private static DeviceRequest randomRequest(String name, Random random) {
    DeviceRequest request = DeviceRequest.of(name, 1 + random.nextInt(2));
    return switch (random.nextInt(8)) {
      case 0, 1, 2 -> request.withSelector(Selector.of("type", "t" + random.nextInt(2)));
      case 3 -> request.withCapacity("size", 2);
      case 4 -> request.withSelector(Selector.of("root", "r" + random.nextInt(3))).all();
      default -> request;
    };
  }

  private static List<DeviceClaim> randomClaims(Random random) {
    List<DeviceClaim> claims = new ArrayList<>();
    for (int c = random.nextInt(2); c >= 0; c--) {
      DeviceRequest[] requests = new DeviceRequest[1 + random.nextInt(2)];
      Arrays.setAll(
          requests,
          r ->
              random.nextInt(4) > 0
                  ? randomRequest("r" + r, random)
                  : DeviceRequest.firstAvailable(
                      "r" + r, List.of(randomRequest("a", random), randomRequest("b", random))));
      DeviceClaim claim = DeviceClaim.of("c" + c, requests);
      String[] some = random.nextBoolean() ? new String[0] : new String[] {"r0"};
      claims.add(
          switch (random.nextInt(4)) {
            case 0 -> claim.matching("root", some);
            case 1 -> claim.distinct("root", some);
            default -> claim;
          });
    }
    return claims;
  }

  @Property(tries = 1500, seed = "20")
  void claims_fitExactlyWhenSomeAllocationExists_withTheEarliestAlternatives(@ForAll long seed) {
    Random random = new Random(seed);
    Node node = randomNode(random);
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(node);
    Set<String> inUse = new HashSet<>();
    for (int p = 0; p < 3; p++) {
      List<DeviceClaim> claims = randomClaims(random);
      Pod.Builder pod = Pod.builder("p" + p);
      claims.forEach(pod::deviceClaim);
      Optional<List<String>> expected = DeviceBruteForce.solve(node, inUse, claims);

      scheduler.schedule(pod.build());
      Optional<List<AllocatedDevice>> found =
          scheduler.snapshot().placement("p" + p).map(Placement::devices);
      assertThat(
              found.map(
                  all ->
                      all.stream().map(it -> it.claim() + "/" + it.request()).distinct().toList()))
          .isEqualTo(expected);
      if (found.isPresent()) {
        assertThat(DeviceBruteForce.isValid(node, inUse, claims, found.get())).isTrue();
        found.get().forEach(held -> inUse.add(held.device().name()));
      }
    }
  }

  @Property(tries = 400, seed = "21")
  void gangOfClaims_startsExactlyWhenAllFitOneNode(@ForAll long seed) {
    Random random = new Random(seed);
    Node node = randomNode(random);
    Gang.Builder gang = Gang.builder("g");
    List<DeviceClaim> all = new ArrayList<>();
    for (int p = 2 + random.nextInt(2); p > 0; p--) {
      DeviceClaim claim = DeviceClaim.of("c" + p, randomRequest("r", random));
      all.add(random.nextInt(3) == 0 ? claim.matching("root") : claim);
      gang.member(Pod.builder("p" + p).deviceClaim(Iterables.getLast(all)).build());
    }
    assertThat(Rig.of(node).run(gang).started())
        .hasSize(DeviceBruteForce.solve(node, Set.of(), all).isPresent() ? all.size() : 0);
  }

  private static int slices(String profile, int start) {
    return ((1 << PROFILES.get(profile).get(0)) - 1) << start;
  }

  private static List<Integer> starts(String profile) {
    return PROFILES.get(profile).subList(1, PROFILES.get(profile).size());
  }

  private static boolean fit(List<String> profiles, int[] used) {
    for (int card = 0; card < used.length && !profiles.isEmpty(); card++) {
      for (int start : starts(profiles.get(0))) {
        int[] more = used.clone();
        more[card] |= slices(profiles.get(0), start);
        if ((used[card] & slices(profiles.get(0), start)) == 0
            && fit(profiles.subList(1, profiles.size()), more)) {
          return true;
        }
      }
    }
    return profiles.isEmpty();
  }

  /** Marks an instance's slices, which must be free and where NVIDIA allows. */
  private static void mark(AllocatedDevice instance, int[] used, int firstCard) {
    String profile = instance.device().attributes().get("profile");
    int start = Integer.parseInt(instance.device().attributes().get("start"));
    int card = firstCard + instance.device().gpu().orElseThrow();
    assertThat(starts(profile)).contains(start);
    assertThat(used[card] & slices(profile, start)).isZero();
    used[card] |= slices(profile, start);
  }

  @Property(tries = 600, seed = "22")
  void setOfMigRequests_isAdmittedWheneverItFits(@ForAll long seed, @ForAll boolean inOnePod) {
    Random random = new Random(seed);
    int nodes = inOnePod ? 1 : 1 + random.nextInt(2);
    int cards = nodes == 1 ? 1 + random.nextInt(3) : 1;
    Rig rig =
        Rig.of(
            IntStream.range(0, nodes)
                .mapToObj(n -> Node.builder("" + n).gpus(cards, "H100", "80Gi").mig().build())
                .toArray(Node[]::new));
    for (int i = random.nextInt(10); i > 0; i--) {
      rig.run(Rig.lone(Pod.builder("old" + i).mig(NAMES.get(3 + random.nextInt(3))).build()));
    }
    int[] used = new int[nodes * cards];
    for (int i = 0; i < 10; i++) {
      Optional<Placement> old = rig.dispatcher.placement("old" + i);
      if (old.isPresent() && random.nextBoolean()) {
        mark(old.get().devices().get(0), used, Integer.parseInt(old.get().node()));
      } else {
        rig.dispatcher.gone("old" + i);
      }
    }
    List<String> asked =
        Stream.generate(() -> NAMES.get(1 + random.nextInt(5)))
            .limit(2 + random.nextInt(5))
            .toList();
    Gang.Builder gang = Gang.builder("g");
    Pod.Builder one = Pod.builder("one");
    for (int i = 0; i < asked.size(); i++) {
      one.mig(asked.get(i));
      gang.member(Pod.builder("p" + i).mig(asked.get(i)).build());
    }

    boolean fits = fit(asked.stream().sorted(Comparator.comparing(NAMES::indexOf)).toList(), used);
    List<String> started = rig.run(inOnePod ? Rig.lone(one.build()) : gang).started();
    assertThat(started)
        .as("%s on %s", asked, Arrays.toString(used))
        .hasSize(!fits ? 0 : inOnePod ? 1 : asked.size());
    for (String pod : started) {
      rig.placement(pod)
          .devices()
          .forEach(it -> mark(it, used, Integer.parseInt(rig.placement(pod).node())));
    }
  }
}
