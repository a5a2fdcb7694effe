// The JSON that tells Python what a program has declared.
#ifndef NS3BRIDGE_SCHEMA_H
#define NS3BRIDGE_SCHEMA_H

#include "table.h"

#include <charconv>
#include <cmath>
#include <cstdio>
#include <map>
#include <ranges>

namespace ns3bridge::schema
{

inline std::string
Text(const std::string& text)
{
    std::string json = "\"";
    for (const unsigned char c : text)
    {
        char escaped[8];
        std::snprintf(escaped,
                      sizeof escaped,
                      c < ' ' || c == '"' || c == '\\' ? "\\u%04x" : "%c",
                      c);
        json += escaped;
    }
    return json + '"';
}

inline std::string
Number(double value)
{
    if (std::isinf(value))
    {
        return value < 0 ? "-Infinity" : "Infinity";
    }
    char json[32];
    return {json, std::to_chars(json, std::end(json), value, std::chars_format::scientific).ptr};
}

/// One number, or a list with one for each element.
inline std::string
Limits(const Field& field, double Range::* limit)
{
    std::string json;
    for (const Range& range : field.ranges)
    {
        json += json.empty() ? "" : ",";
        json += Number(range.*limit);
    }
    return field.ranges.size() == 1 ? json : '[' + json + ']';
}

/// A JSON object with the member that `describe` gives for each item.
template <typename Items, typename Describe>
std::string
Object(Items& items, Describe describe)
{
    std::string json;
    for (auto& item : items)
    {
        json += json.empty() ? "" : ",";
        json += describe(item);
    }
    return '{' + json + '}';
}

inline std::string
Columns(Table& table)
{
    return Object(table.Fields(), [](const Field& field) {
        return Text(field.name) + ":[" + Text(field.kind + std::to_string(field.itemSize)) + ",[" +
               (field.isArray ? std::to_string(field.width) : "") + "]," +
               Limits(field, &Range::low) + ',' + Limits(field, &Range::high) + ']';
    });
}

inline std::string
Describe(std::deque<Table>& tables,
         std::deque<Reply>& replies,
         const std::map<std::string, std::string>& metadata)
{
    const auto table = [](Table& table) { return Text(table.Name()) + ':' + Columns(table); };
    const auto entry = [](const auto& entry) {
        return Text(entry.first) + ':' + Text(entry.second);
    };
    const auto reply = [](Reply& reply) {
        return Text(reply.answered.Name()) + ':' + Columns(reply.actions);
    };
    const bool any = !replies.empty();
    auto further = std::ranges::subrange(replies.begin() + any, replies.end());
    return "{\"tables\":" + Object(tables, table) +
           ",\"answered\":" + (any ? Text(replies[0].answered.Name()) : "null") +
           ",\"actions\":" + (any ? Columns(replies[0].actions) : "{}") +
           ",\"further\":" + Object(further, reply) + ",\"metadata\":" + Object(metadata, entry) +
           '}';
}

} // namespace ns3bridge::schema

#endif
