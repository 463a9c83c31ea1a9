package dev.berth.kubernetes.internal.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import dev.berth.kubernetes.internal.wire.BadRequest;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Which jobs a request asks for, and which stretch of them.
 *
 * @param queue selects the queues below it too. The empty name is the queue of jobs that name none
 * @param name a part of {@code namespace/name}
 * @param states empty for all
 */
record JobFilter(Optional<String> queue, String name, List<String> states, int offset, int limit) {
  static final int DEFAULT_LIMIT = 50;
  static final int MAX_LIMIT = 1000;
  static final List<String> STATES =
      List.of("waiting", "reserving", "rejected", "running", "stopping");

  private static final int MAX_QUERY = 2000;
  private static final int MAX_SHOWN = 80;

  /** Reads a query string that is still encoded, and refuses any parameter but those allowed. */
  static JobFilter parse(String query, String... allowed) {
    if (query.length() > MAX_QUERY) {
      throw new BadRequest(414, "the query is over " + MAX_QUERY + " characters; shorten it");
    }
    Map<String, String> given = new HashMap<>();
    for (String pair : Splitter.on('&').omitEmptyStrings().split(query)) {
      List<String> parts = Splitter.on('=').limit(2).splitToList(pair);
      String key = parts.get(0);
      if (!List.of(allowed).contains(key)) {
        throw new BadRequest(
            "there is no parameter %s here; use %s"
                .formatted(quoted(key), String.join(", ", allowed)));
      }
      if (given.put(key, parts.size() == 1 ? "" : URLDecoder.decode(parts.get(1), UTF_8)) != null) {
        throw new BadRequest(key + " is given twice; give it once");
      }
    }
    return new JobFilter(
        Optional.ofNullable(given.get("queue")),
        given.getOrDefault("name", "").strip(),
        states(given.getOrDefault("state", "")),
        number(given, "offset", 0, Integer.MAX_VALUE - MAX_LIMIT),
        number(given, "limit", DEFAULT_LIMIT, MAX_LIMIT));
  }

  private static List<String> states(String list) {
    List<String> states = Splitter.on(',').omitEmptyStrings().splitToList(list);
    for (String state : states) {
      if (!STATES.contains(state)) {
        throw new BadRequest(
            "state is %s; use any of %s".formatted(quoted(state), String.join(",", STATES)));
      }
    }
    return states;
  }

  private static int number(Map<String, String> given, String key, int usual, int most) {
    String text = given.getOrDefault(key, Integer.toString(usual));
    Integer number = Ints.tryParse(text);
    if (number == null || number < 0 || number > most) {
      throw new BadRequest(
          "%s is %s; use a whole number from 0 to %s".formatted(key, quoted(text), most));
    }
    return number;
  }

  static String quoted(String text) {
    return "\"" + Ascii.truncate(text, MAX_SHOWN, "...") + "\"";
  }

  boolean selectsQueue(String other) {
    return queue.isEmpty() || other.equals(queue.get()) || other.startsWith(queue.get() + ".");
  }

  boolean selects(JobLine job) {
    return selectsQueue(job.queue())
        && job.name().contains(name)
        && (states.isEmpty() || states.contains(job.state()));
  }

  <T> List<T> stretchOf(List<T> all) {
    return all.subList(Math.min(offset, all.size()), Math.min(offset + limit, all.size()));
  }

  JobFilter at(int newOffset) {
    return new JobFilter(queue, name, states, newOffset, limit);
  }

  JobFilter inQueue(Optional<String> newQueue) {
    return new JobFilter(newQueue, name, states, 0, limit);
  }

  /** A link to the page with this filter. It is relative, since a server may mount it anywhere. */
  String link() {
    List<String> pairs = new ArrayList<>();
    queue.ifPresent(each -> pairs.add("queue=" + URLEncoder.encode(each, UTF_8)));
    if (!name.isEmpty()) {
      pairs.add("name=" + URLEncoder.encode(name, UTF_8));
    }
    if (offset > 0) {
      pairs.add("offset=" + offset);
    }
    if (limit != DEFAULT_LIMIT) {
      pairs.add("limit=" + limit);
    }
    return "?" + String.join("&", pairs);
  }
}
