package dev.berth.cluster;

import static dev.berth.cluster.DeviceTestBase.GPU;
import static dev.berth.cluster.DeviceTestBase.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One node's seeded devices, one pod's claims, and a check of their allocation that knows no CEL.
 */
final class RandomDevices {
  /** The class of every device. */
  static final String ANY = "any";

  private static final int UNITS = 4;
  private static final String ATTRIBUTE = "device.attributes['example.com'].";

  /** A negative {@code numa} is left out. It draws {@code units} on its driver's counter set. */
  record Device(
      String driver, String name, int numa, int gibibytes, int version, int set, int units) {
    String yaml() {
      return "{name: %s, capacity: {example.com/memory: {value: %dGi}}, attributes: {%s example.com/firmware: {version: 1.%d.0}}%s}"
          .formatted(
              name,
              gibibytes,
              numa < 0 ? "" : "example.com/numa: {int: " + numa + "},",
              version,
              units == 0
                  ? ""
                  : ", consumesCounters: [{counterSet: s%d, counters: {units: {value: '%d'}}}]"
                      .formatted(set, units));
    }
  }

  private record Condition(String cel, Predicate<Device> test) {}

  private static final List<Condition> CONDITIONS =
      List.of(
          new Condition("true", device -> true),
          new Condition("device.driver != ''", device -> true),
          new Condition(ATTRIBUTE + "?numa.orValue(-1) == 1", device -> device.numa == 1),
          new Condition("'numa' in device.attributes['example.com']", device -> device.numa >= 0),
          new Condition("!has(device.attributes['other.example.com'].numa)", device -> true),
          new Condition(
              ATTRIBUTE + "firmware.isGreaterThan(semver('1.9.0'))", device -> device.version > 9),
          new Condition(
              "cel.bind(m, device.capacity['example.com'].memory, m.compareTo(quantity('16384Mi')) >= 0)",
              device -> device.gibibytes >= 16));

  /** A count of zero takes all. */
  private record Option(
      String name, String deviceClass, Condition condition, int count, String tolerates) {
    boolean accepts(Device device) {
      return (deviceClass.equals(ANY) || deviceClass.equals(device.driver))
          && condition.test.test(device);
    }

    String yaml() {
      return "deviceClassName: %s, selectors: [{cel: {expression: \"%s\"}}], %s%s"
          .formatted(
              deviceClass,
              condition.cel,
              count == 0 ? "allocationMode: All" : "count: " + count,
              tolerates.isEmpty()
                  ? ""
                  : ", tolerations: [{key: " + tolerates + ", operator: Exists}]");
    }
  }

  /** An option's name is the request's, or has it before a slash. */
  private record Request(String name, List<Option> options) {
    String yaml() {
      return options.size() == 1
          ? "{name: %s, exactly: {%s}}".formatted(name, options.get(0).yaml())
          : "{name: %s, firstAvailable: %s}"
              .formatted(
                  name,
                  options.stream()
                      .map(
                          it ->
                              "{name: %s, %s}"
                                  .formatted(it.name.replaceFirst(".*/", ""), it.yaml()))
                      .toList());
    }
  }

  /** The devices of the {@code matching} requests must be on one NUMA node. */
  record Claim(List<Request> requests, List<String> matching) {
    String yaml() {
      return "requests: "
          + requests.stream().map(Request::yaml).toList()
          + (matching.isEmpty()
              ? ""
              : ", constraints: [{matchAttribute: example.com/numa, requests: %s}]"
                  .formatted(matching));
    }
  }

  /** A device that a request was given. */
  record Result(String request, String driver, String device) {}

  final List<Device> devices = new ArrayList<>();
  final List<Claim> claims;

  /** What another claim has already. */
  final List<Device> taken;

  /** The key of each tainted device's taint. */
  final Map<Device, String> taints = new LinkedHashMap<>();

  private final Random random;
  private final boolean counters;
  private final boolean tainted;

  RandomDevices(long seed, boolean counters, boolean tainted) {
    this.tainted = tainted;
    this.random = new Random(seed * 0x9E3779B97F4A7C15L);
    this.counters = counters;
    for (String driver : List.of(GPU, NIC)) {
      for (int i = 0, count = random.nextInt(2, 6); i < count; i++) {
        devices.add(
            new Device(
                driver,
                "gpu-" + i,
                random.nextInt(8) == 0 ? -1 : random.nextInt(2),
                8 << random.nextInt(3),
                random.nextInt(8, 13),
                random.nextInt(2),
                counters ? random.nextInt(UNITS) : 0));
      }
    }
    devices.stream()
        .filter(unused -> tainted && random.nextInt(4) == 0)
        .forEach(device -> taints.put(device, taintKey()));
    taken = random.nextBoolean() ? List.of(devices.get(random.nextInt(devices.size()))) : List.of();
    claims = Stream.generate(this::claim).limit(random.nextInt(1, 3)).toList();
  }

  private String taintKey() {
    return random.nextBoolean() ? "hot" : "old";
  }

  private Claim claim() {
    List<Request> requests =
        IntStream.range(0, random.nextInt(1, 3)).mapToObj(i -> request("r" + i)).toList();
    return new Claim(
        requests,
        random.nextInt(3) > 0
            ? List.of()
            : requests.stream().map(Request::name).skip(random.nextInt(4) / 3).toList());
  }

  private Request request(String name) {
    return new Request(
        name,
        random.nextInt(4) > 0
            ? List.of(option(name))
            : List.of(option(name + "/a"), option(name + "/b")));
  }

  private Option option(String name) {
    return new Option(
        name,
        List.of(GPU, NIC, ANY).get(random.nextInt(3)),
        CONDITIONS.get(random.nextInt(CONDITIONS.size())),
        random.nextInt(tainted ? 3 : 12) == 0 ? 0 : random.nextInt(1, tainted ? 2 : 4),
        tainted && random.nextInt(4) > 0 ? taintKey() : "");
  }

  /** The devices and counters of one driver's slice. */
  String slice(String driver) {
    return "devices: "
        + devices.stream().filter(it -> it.driver.equals(driver)).map(Device::yaml).toList()
        + (counters
            ? ", sharedCounters: [{name: s0, counters: {units: {value: '%d'}}}, {name: s1, counters: {units: {value: '%<d'}}}]"
                .formatted(UNITS)
            : "");
  }

  /** Checks the results of each claim, in their order. */
  void check(List<List<Result>> allocations) {
    List<Device> used = new ArrayList<>(taken);
    for (int i = 0; i < claims.size(); i++) {
      Claim claim = claims.get(i);
      Map<String, List<Device>> given =
          allocations.get(i).stream()
              .collect(
                  Collectors.groupingBy(
                      Result::request, Collectors.mapping(this::find, Collectors.toList())));
      assertThat(given).hasSameSizeAs(claim.requests);
      List<Integer> numas = new ArrayList<>();
      for (Request request : claim.requests) {
        Option option =
            request.options.stream()
                .filter(it -> given.containsKey(it.name))
                .findFirst()
                .orElseThrow();
        List<Device> own = given.get(option.name);
        assertThat(own)
            .allMatch(option::accepts)
            .allMatch(it -> taints.getOrDefault(it, option.tolerates).equals(option.tolerates))
            .hasSize(
                option.count > 0
                    ? option.count
                    : (int) devices.stream().filter(option::accepts).count());
        used.addAll(own);
        if (claim.matching.contains(request.name)) {
          own.forEach(device -> numas.add(device.numa));
        }
      }
      assertThat(numas.stream().distinct()).hasSizeLessThan(2).doesNotContain(-1);
    }
    assertThat(used).doesNotHaveDuplicates();
    assertThat(
            used.stream()
                .collect(
                    Collectors.groupingBy(
                        it -> it.driver + it.set, Collectors.summingInt(Device::units)))
                .values())
        .allMatch(sum -> sum <= UNITS);
  }

  private Device find(Result result) {
    return devices.stream()
        .filter(it -> it.driver.equals(result.driver) && it.name.equals(result.device))
        .findFirst()
        .orElseThrow();
  }
}
