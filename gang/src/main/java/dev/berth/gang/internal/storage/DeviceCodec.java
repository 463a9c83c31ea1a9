package dev.berth.gang.internal.storage;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Member;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Device claims and allocated devices as stored text. */
public final class DeviceCodec {
  private DeviceCodec() {}

  /** Refuses a member that selects devices by code. */
  public static void checkStorable(List<Member> members) {
    for (Member member : members) {
      for (DeviceClaim claim : member.pod().deviceClaims()) {
        checkArgument(
            claim.requests().stream()
                .flatMap(
                    request -> Stream.concat(Stream.of(request), request.alternatives().stream()))
                .allMatch(request -> request.predicate().isEmpty() && request.usable().isEmpty()),
            "pod \"%s\": claim \"%s\" has a predicate, which cannot be stored; use withSelector and withCapacity",
            member.pod().name(),
            claim.name());
      }
    }
  }

  static Fields write(AllocatedDevice held) {
    return new Fields()
        .put("claim", held.claim())
        .put("request", held.request())
        .put("name", held.device().name());
  }

  static AllocatedDevice device(Fields fields) {
    return AllocatedDevice.of(
        fields.text("claim"), fields.text("request"), Device.of(fields.text("name")));
  }

  static Fields write(DeviceClaim claim) {
    return new Fields()
        .put("name", claim.name())
        .putAll("request", Lists.transform(claim.requests(), DeviceCodec::write))
        .putAll(
            "constraint",
            Lists.transform(
                claim.constraints(),
                it ->
                    new Fields()
                        .put("attribute", it.attribute())
                        .put("distinct", it.distinct(), false)
                        .putAll("request", it.requests())));
  }

  static DeviceClaim claim(Fields fields) {
    DeviceClaim claim =
        DeviceClaim.of(
            fields.text("name"),
            fields.groups("request").stream()
                .map(DeviceCodec::request)
                .toArray(DeviceRequest[]::new));
    for (Fields constraint : fields.groups("constraint")) {
      String attribute = constraint.text("attribute");
      String[] requests = constraint.all("request").toArray(String[]::new);
      claim =
          constraint.flag("distinct", false)
              ? claim.distinct(attribute, requests)
              : claim.matching(attribute, requests);
    }
    return claim;
  }

  private static Fields write(DeviceRequest request) {
    Fields fields = new Fields().put("name", request.name());
    if (!request.alternatives().isEmpty()) {
      return fields.putAll(
          "alternative", Lists.transform(request.alternatives(), DeviceCodec::write));
    }
    boolean others = request.kinds().contains(Device.Kind.OTHER);
    boolean parts = request.kinds().contains(Device.Kind.PARTITION);
    return fields
        .put("of", others ? parts ? "any" : "others" : parts ? "parts" : "cards")
        .put("count", request.count())
        .put("all", request.takesAll(), false)
        .put("share", parts ? request.leastShare() : 0, 0)
        .put(
            "selector",
            request.selector().equals(Selector.any()) ? null : PodCodec.write(request.selector()))
        .putMap("capacities", request.capacities())
        .put("admin", request.adminAccess(), false)
        .put("charged", request.charged(), false);
  }

  private static DeviceRequest request(Fields fields) {
    String name = fields.text("name");
    List<Fields> alternatives = fields.groups("alternative");
    if (!alternatives.isEmpty()) {
      return DeviceRequest.firstAvailable(
          name, alternatives.stream().map(DeviceCodec::request).toList());
    }
    int count = fields.number("count", 0);
    DeviceRequest request =
        switch (fields.text("of")) {
          case "others" -> DeviceRequest.of(name, count);
          case "cards" -> DeviceRequest.cards(name, count);
          case "parts" -> DeviceRequest.cardParts(name, count, fields.number("share", 0));
          case "any" -> DeviceRequest.any(name, count);
          default ->
              throw new IllegalArgumentException("request " + name + " is of an unknown kind");
        };
    request = fields.flag("all", false) ? request.all() : request;
    request = fields.flag("admin", false) ? request.withAdminAccess() : request;
    request = fields.flag("charged", false) ? request.withSharedAccess() : request;
    for (Map.Entry<String, String> least : fields.map("capacities").entrySet()) {
      request = request.withCapacity(least.getKey(), Long.parseLong(least.getValue()));
    }
    return fields
        .group("selector")
        .map(PodCodec::selector)
        .map(request::withSelector)
        .orElse(request);
  }
}
