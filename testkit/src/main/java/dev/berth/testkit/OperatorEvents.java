package dev.berth.testkit;

import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Maintenance;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** The {@link HostEvent}s in which somebody changes devices, maintenance windows or the order. */
final class OperatorEvents {
  private OperatorEvents() {}

  /** A node comes back empty with other devices, or loses or regains a NIC under its pods. */
  static Arbitrary<HostEvent> deviceChanges() {
    return Arbitraries.oneOf(
        Arbitraries.of(Equipment.class)
            .flatMap(
                equipment ->
                    HostEvents.onNode(
                        "gets other devices",
                        (host, node) -> {
                          host.removeNode(node.name());
                          host.putNode(equipment.fit(node));
                        })),
        HostEvents.onNode(
            "loses or regains a NIC", (host, node) -> host.putNode(Equipment.flipNic(node))));
  }

  /** There are at most two windows, each on one or two nodes. */
  static Arbitrary<HostEvent> maintenance() {
    Arbitrary<String> names = Arbitraries.of("firmware", "cooling");
    return Arbitraries.oneOf(
        names.map(
            name ->
                HostEvent.always(
                    "maintenance is called off", name, h -> h.removeMaintenance(name))),
        Combinators.combine(
                names,
                Arbitraries.of(0, 20, 100, 2000),
                Arbitraries.of(30, 300, 3000),
                Arbitraries.of(List.<String>of(), List.of("n1")))
            .flatAs(
                (name, in, length, more) ->
                    HostEvents.onNode(
                        "is due for maintenance",
                        (host, node) ->
                            host.putMaintenance(
                                Maintenance.of(
                                    name,
                                    Stream.concat(Stream.of(node.name()), more.stream()).toList(),
                                    host.now().plusSeconds(in),
                                    Duration.ofSeconds(length))))));
  }

  static Arbitrary<HostEvent> orders() {
    return Arbitraries.of(List.copyOf(JobOrder.stock().values()))
        .map(order -> HostEvent.always("new order", order, host -> host.setJobOrder(order)));
  }
}
